"""What a page is made of. All text is plain: the template escapes it."""

import base64
import io
from dataclasses import dataclass

import pandas as pd
from matplotlib.figure import Figure

_DPI = 120


@dataclass(frozen=True)
class Picture:
    png: str  # in base64
    width: int  # in the page's pixels
    caption: str

    @classmethod
    def of(cls, figure: Figure, caption: str) -> "Picture":
        figure.savefig(buffer := io.BytesIO(), format="png", dpi=_DPI)
        return cls(
            base64.b64encode(buffer.getvalue()).decode(), round(90 * figure.get_figwidth()), caption
        )


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    folded_as: str = ""  # the line to click on, if the table starts folded away


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[str | Picture | Table]
