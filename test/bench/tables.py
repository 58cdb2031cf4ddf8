"""Prints Markdown tables."""

from typing import Iterable, Sequence


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A heading that ends in a colon is aligned to the right. Rows appear as they are made."""
    print(f"| {' | '.join(title.removesuffix(':') for title in head)} |")
    print(f"|{'|'.join('--:' if title.endswith(':') else '---' for title in head)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
