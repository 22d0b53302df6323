"""Finding the separator of a text table, and splitting its lines by it."""

import csv
import re

from netensemble.ensemble.inputs.cells import NUMBER


def split(lines: list[str], delimiter: str | None) -> tuple[list[list[str]], slice | list[int]]:
    """The cells of each row, and the line on which each row ends."""
    if not any('"' in line for line in lines):
        return [line.split(delimiter) for line in lines], slice(None)
    if delimiter is None:
        lines = [line.replace("\t", " ").strip() for line in lines]
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter or " ", skipinitialspace=True)
    rows = [(row, reader.line_num - 1) for row in reader]
    return [row for row, _ in rows], [end for _, end in rows]


def find_delimiter(sample: list[str]) -> str | None:
    """The separator of most of these lines; None for runs of white space."""
    sample = [re.sub(r'"[^"]*"', "_", line[:400]) for line in sample]
    for delimiter in ";\t|,":
        lines = [line for line in sample if delimiter in line.rstrip(" \t" * (" " in line))]
        if 2 * len(lines) > len(sample):
            # "0,5 0,25" has decimal commas, and "1 2\t3" mixes tabs with spaces.
            spaced = delimiter in ",\t" and all(_is_spaced(line, delimiter) for line in lines)
            return None if spaced else delimiter
    return None


def _is_spaced(line: str, delimiter: str) -> bool:
    if " " not in line:
        return False
    if delimiter == "\t":
        cells = [cell.split() for cell in line.split("\t")]
        return any(len(cell) > 1 and all(map(NUMBER.fullmatch, cell)) for cell in cells)
    words = [word for word in line.rstrip(",").split() if "," in word]
    is_decimal = re.compile(r"[-+]?\d+,\d[\deE+-]*").fullmatch
    return len(line.split()) > 1 and bool(words) and all(map(is_decimal, words))
