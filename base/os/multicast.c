#include "base/os/multicast.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <string.h>
#include <unistd.h>

#include "base/os/file.h"

enum {
    BUFFER_BYTES = 4 << 20 /* asked for; the system may grant less */
};

bool gvds_group_find(struct gvds_group *group, const char *address, int port, const char *interface,
                     int ttl, struct gvds_diag *diag)
{
    *group =
        (struct gvds_group){.interface = interface ? if_nametoindex(interface) : 0, .ttl = ttl};
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(port)};
    struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_scope_id = group->interface};
    if (inet_pton(AF_INET, address, &v4.sin_addr) == 1 && IN_MULTICAST(ntohl(v4.sin_addr.s_addr)))
        group->address.v4 = v4;
    else if (inet_pton(AF_INET6, address, &v6.sin6_addr) == 1 &&
             IN6_IS_ADDR_MULTICAST(&v6.sin6_addr))
        group->address.v6 = v6;
    else
        return gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT,
                         "the group %s is not a multicast address, such as 239.255.71.68", address);
    return !interface || group->interface ||
           gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "there is no network interface named %s",
                     interface);
}

static bool is_v6(const struct gvds_group *group)
{
    return group->address.any.sa_family == AF_INET6;
}

static bool set(int socket, int level, int option, int value)
{
    return setsockopt(socket, level, option, &value, sizeof value) == 0;
}

static bool prepare_sender(const struct gvds_group *group, int socket)
{
    struct ip_mreqn route = {.imr_ifindex = (int)group->interface};
    if (!set(socket, SOL_SOCKET, SO_SNDBUF, BUFFER_BYTES))
        return false;
    if (is_v6(group))
        return set(socket, IPPROTO_IPV6, IPV6_MULTICAST_HOPS, group->ttl) &&
               set(socket, IPPROTO_IPV6, IPV6_MULTICAST_IF, route.imr_ifindex);
    return set(socket, IPPROTO_IP, IP_MULTICAST_TTL, group->ttl) &&
           setsockopt(socket, IPPROTO_IP, IP_MULTICAST_IF, &route, sizeof route) == 0;
}

static bool prepare_receiver(const struct gvds_group *group, int socket)
{
    struct group_req request = {.gr_interface = group->interface};
    memcpy(&request.gr_group, &group->address, sizeof group->address);
    return set(socket, SOL_SOCKET, SO_REUSEADDR, 1) &&
           set(socket, SOL_SOCKET, SO_RCVBUF, BUFFER_BYTES) &&
           bind(socket, &group->address.any, sizeof group->address) == 0 &&
           setsockopt(socket, is_v6(group) ? IPPROTO_IPV6 : IPPROTO_IP, MCAST_JOIN_GROUP, &request,
                      sizeof request) == 0;
}

bool gvds_group_open(const struct gvds_group *group, bool is_receiver, gvds_socket *opened,
                     struct gvds_diag *diag)
{
    *opened = socket(group->address.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*opened >= 0 && (is_receiver ? prepare_receiver : prepare_sender)(group, *opened))
        return true;
    gvds_fail(diag, GVDS_STATE_CANNOT_CONNECT, "cannot join the multicast group%s: %s",
              group->interface ? "" : " (try naming an interface)", gvds_file_error());
    if (*opened >= 0)
        close(*opened);
    return false;
}

void gvds_group_send(const struct gvds_group *group, gvds_socket socket, const void *bytes,
                     size_t size)
{
    sendto(socket, bytes, size, 0, &group->address.any, sizeof group->address);
}

bool gvds_group_receive(gvds_socket socket, void *bytes, size_t *size)
{
    ssize_t received = recv(socket, bytes, *size, 0);
    *size = received < 0 ? 0 : (size_t)received;
    return received >= 0;
}
