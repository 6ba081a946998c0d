-- Queries for test_chinook.py, which says where each table lives. A blank line ends a query, and its
-- first line names it. db0 is Genre and db1 is MediaType, as (k, v).

-- every artist
SELECT * FROM Artist

-- every track
SELECT * FROM Track

-- every invoice
SELECT * FROM Invoice

-- every employee
SELECT * FROM Employee

-- every customer
SELECT CustomerId, FirstName, LastName, Company, City, State, Fax, SupportRepId FROM Customer

-- every invoice line
SELECT InvoiceLineId, InvoiceId, TrackId, UnitPrice, Quantity FROM InvoiceLine

-- every playlist entry
SELECT PlaylistId, TrackId FROM {PlaylistTrack}

-- every genre
SELECT k, v FROM db0 ORDER BY v

-- accented names sort by their bytes
SELECT LastName, FirstName FROM Customer ORDER BY LastName DESC, FirstName LIMIT 25

-- case counts in a case-insensitive source
SELECT Title FROM Album WHERE Title LIKE '%live%' OR Title = 'facelift' OR Title >= 'a'

-- accents count in an accent-insensitive source
SELECT BillingCity, COUNT(*) FROM Invoice WHERE BillingCity IN ('Sao Paulo', 'Montréal', 'oslo')
GROUP BY BillingCity

-- missing fields are null
SELECT Country, COUNT(*), COUNT(Company), COUNT(State) FROM Customer WHERE Fax IS NULL
GROUP BY Country ORDER BY 2 DESC, 1

-- negation skips missing fields
SELECT CustomerId FROM Customer WHERE State NOT IN ('CA', 'SP') AND NOT (Company = 'Telus')

-- money by year
SELECT EXTRACT(YEAR FROM InvoiceDate) AS y, SUM(Total), AVG(Total), MIN(InvoiceDate) FROM Invoice
GROUP BY 1 ORDER BY 1

-- a range of dates
SELECT InvoiceId, Total FROM Invoice
WHERE InvoiceDate >= '2023-02-01' AND InvoiceDate < TIMESTAMP '2023-04-01 00:00:00'

-- employees and their managers
SELECT e.LastName, m.LastName, e.HireDate FROM Employee e
LEFT JOIN Employee m ON m.EmployeeId = e.ReportsTo ORDER BY e.HireDate, e.EmployeeId

-- albums per artist
SELECT r.Name, COUNT(*) AS albums FROM Artist r JOIN Album a ON a.ArtistId = r.ArtistId
GROUP BY r.Name HAVING COUNT(*) > 3 ORDER BY albums DESC, r.Name

-- artists with no album
SELECT r.Name FROM Artist r LEFT JOIN Album a ON a.ArtistId = r.ArtistId WHERE a.AlbumId IS NULL

-- a condition in the outer join
SELECT r.ArtistId, a.Title FROM Artist r
LEFT JOIN Album a ON a.ArtistId = r.ArtistId AND a.Title LIKE 'B%' WHERE r.ArtistId < 30

-- a right join
SELECT c.LastName, e.LastName FROM Customer c RIGHT JOIN Employee e ON e.EmployeeId = c.SupportRepId

-- a full join
SELECT c.CustomerId, e.EmployeeId FROM Customer c FULL JOIN Employee e ON e.City = c.City

-- a join by using
SELECT AlbumId, Title, Name FROM Album JOIN Track USING (AlbumId) WHERE Milliseconds > 2000000

-- a join in the where clause
SELECT a.Title, t.Name FROM Album a, Track t, Artist r
WHERE a.AlbumId = t.AlbumId AND r.ArtistId = a.ArtistId AND r.Name = 'Antônio Carlos Jobim'

-- a join on text
SELECT r.Name, a.AlbumId FROM Artist r JOIN Album a ON a.Title = r.Name

-- a join on an inequality
SELECT e.LastName, COUNT(*) FROM Employee e JOIN Invoice i ON i.Total > e.EmployeeId * 3
GROUP BY e.LastName

-- a cross join
SELECT g.v, m.v FROM db0 g CROSS JOIN db1 m WHERE g.v LIKE 'R%' ORDER BY 1, 2

-- length by genre
SELECT g.v, COUNT(*), SUM(t.Milliseconds) / 60000, MAX(t.Name) FROM Track t
JOIN db0 g ON g.k = CAST(t.GenreId AS text) GROUP BY g.v ORDER BY g.v

-- size by media type
SELECT m.v, SUM(t.Bytes), ROUND(AVG(t.UnitPrice), 4), COUNT(DISTINCT t.Composer) FROM db1 m
JOIN Track t ON t.MediaTypeId = CAST(m.k AS integer) GROUP BY m.v

-- playlists named like genres
SELECT p.PlaylistId, g.k FROM {Playlist} p JOIN db0 g ON g.v = p.Name

-- tracks per playlist
SELECT p.PlaylistId, p.Name, COUNT(e.TrackId) FROM {Playlist} p
LEFT JOIN {PlaylistTrack} e ON e.PlaylistId = p.PlaylistId GROUP BY p.PlaylistId, p.Name ORDER BY 1

-- the playlists of one track
SELECT p.Name FROM Track t JOIN {PlaylistTrack} e ON e.TrackId = t.TrackId
JOIN {Playlist} p ON p.PlaylistId = e.PlaylistId WHERE t.Name = 'Enter Sandman'

-- invoices add up
SELECT i.InvoiceId, i.Total - SUM(l.UnitPrice * l.Quantity) FROM Invoice i
JOIN InvoiceLine l ON l.InvoiceId = i.InvoiceId GROUP BY i.InvoiceId, i.Total

-- best customers
SELECT c.FirstName || ' ' || c.LastName AS customer, SUM(i.Total) AS spent FROM Customer c
JOIN Invoice i ON i.CustomerId = c.CustomerId GROUP BY 1 ORDER BY spent DESC, customer
LIMIT 10 OFFSET 3

-- sales by agent
SELECT e.LastName, SUM(CASE WHEN c.Country = 'USA' THEN i.Total ELSE 0 END), COUNT(DISTINCT c.City)
FROM Employee e JOIN Customer c ON c.SupportRepId = e.EmployeeId
JOIN Invoice i ON i.CustomerId = c.CustomerId GROUP BY e.LastName

-- countries that buy jazz
SELECT DISTINCT i.BillingCountry FROM Invoice i JOIN InvoiceLine l ON l.InvoiceId = i.InvoiceId
JOIN Track t ON t.TrackId = l.TrackId JOIN db0 g ON g.k = CAST(t.GenreId AS text)
WHERE g.v = 'Jazz' ORDER BY 1

-- an aggregate of nothing
SELECT COUNT(*), SUM(l.Quantity), MAX(t.Name) FROM InvoiceLine l
JOIN Track t ON t.TrackId = l.TrackId WHERE t.Name = 'no such track'

-- a derived table
SELECT sold, COUNT(*) FROM (SELECT TrackId, SUM(Quantity) AS sold FROM InvoiceLine GROUP BY TrackId) s
JOIN Track t ON t.TrackId = s.TrackId WHERE t.Composer IS NOT NULL GROUP BY sold

-- a subquery in another source
SELECT Name FROM Track WHERE TrackId IN (SELECT TrackId FROM {PlaylistTrack} WHERE PlaylistId = 16)

-- tracks never sold
SELECT COUNT(*) FROM Track WHERE TrackId NOT IN (SELECT TrackId FROM InvoiceLine)

-- all six sources
SELECT r.Name, g.v, p.Name, COUNT(*), SUM(l.UnitPrice * l.Quantity) AS revenue
FROM InvoiceLine l
JOIN Track t ON t.TrackId = l.TrackId
JOIN Album a ON a.AlbumId = t.AlbumId
JOIN Artist r ON r.ArtistId = a.ArtistId
JOIN db0 g ON g.k = CAST(t.GenreId AS text)
JOIN {PlaylistTrack} e ON e.TrackId = t.TrackId
JOIN {Playlist} p ON p.PlaylistId = e.PlaylistId
GROUP BY r.Name, g.v, p.Name ORDER BY revenue DESC, 1, 2, 3 LIMIT 40
