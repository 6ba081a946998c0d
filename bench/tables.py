"""Prints Markdown tables."""

import sys


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_failure(name: str, error: Exception) -> None:
    print_row(name, "**failed**")
    print(f"{name}: {error}", file=sys.stderr)


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"
