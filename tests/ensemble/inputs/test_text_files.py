"""Matrices, edge lists and coordinates in text and spreadsheets."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import netensemble as ne
from netensemble.ensemble.inputs import Data, load
from netensemble.ensemble.inputs import text as text_reader

W = np.array(
    [[0, 1234.5, 0, 2, 0], [0.25, 0, 3, 0, 1], [0, 7, 0, 0.5, 0], [1, 0, 0, 0, 9], [0, 0, 4, 0, 0]]
)
NAMES = ["Précunéus gauche", "Hülle", "17", "V1", "Área 5"]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="file.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def rows_of(labelled):
    rows = [[f"{value:g}" for value in row] for row in W]
    if labelled:
        rows = [["", *NAMES], *([name, *row] for name, row in zip(NAMES, rows, strict=True))]
    return rows


def joined(rows, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


STYLES = {
    "plain": joined,
    "tabs": lambda rows: joined(rows, "\t"),
    "spaced commas": lambda rows: joined(rows, ", "),
    "semicolons": lambda rows: joined(rows, ";").replace(".", ","),
    "thousands": lambda rows: joined(rows, ";").replace(".", ",").replace("1234", "1.234"),
    "tabs and commas": lambda rows: joined(rows, "\t").replace(".", ","),
    "quoted": lambda rows: joined([[f'"{cell}"' for cell in row] for row in rows]),
    "quoted and spaced": lambda rows: joined([[f'"{cell}"' for cell in row] for row in rows], " "),
    "windows": lambda rows: "\ufeff" + joined(rows, end="\r\n"),
    "old mac": lambda rows: joined(rows, end="\r"),
    "blank rows": lambda rows: "\n,,,,\n" + joined(rows, end="\n\n") + ",,,,\n",
    "trailing separators": lambda rows: joined(rows, end=",,\n"),
    "title": lambda rows: "Subject 12, exported 2024\n\n" + joined(rows),
    "padded title": lambda rows: "sep=;\nTitle;;;;\n" + joined(rows, ";"),
    "comments": lambda rows: "# one, 2\n% three\n" + joined(rows) + "# end\n",
    "note": lambda rows: joined(rows) + "Source: our lab\n",
    "indented": lambda rows: joined([["", *row] for row in rows]),
}


@pytest.mark.parametrize("labelled", [False, True])
@pytest.mark.parametrize("style", STYLES)
def test_the_same_matrix_however_it_is_saved(saved, style, labelled):
    array = ne.read(saved(STYLES[style](rows_of(labelled))))
    assert np.array_equal(array, W)
    assert list(array.source) == (NAMES if labelled else [0, 1, 2, 3, 4])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    assert list(ne.read(saved(joined(rows_of(True)), encoding=encoding)).source) == NAMES


def test_spaces_with_decimal_commas_or_mixed_with_tabs(saved):
    text = joined(rows_of(False), " ")
    assert np.array_equal(ne.read(saved(text.replace(".", ","))), W)
    assert np.array_equal(ne.read(saved(text.replace(" 0 ", "\t0  "))), W)


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("labels", [None, NAMES, [3, 8, 10, 11, 26], [1, 2, 3, 4, 5]])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_as_pandas_writes(tmp_path, index, labels, suffix):
    frame, path = pd.DataFrame(W, labels, labels), tmp_path / f"m{suffix}"
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, index=index)
    array = ne.read(path)
    assert np.array_equal(array, W)
    if labels:
        assert list(array.source) == list(map(str, labels))


def test_as_r_writes(saved):
    body = '"5-HT" 0 1 2\n"b c" 3 0 4\n"d" 5 6 0\n'
    array = ne.read(saved('"X5.HT" "b.c" "d"\n' + body))
    assert list(array.source) == ["5-HT", "b c", "d"]
    assert array[2, 1] == 6
    assert ne.read(saved('"","V1","V2"\n"1",0,2\n"2",3,0\n')).values.tolist() == [[0, 2], [3, 0]]


def test_columns_follow_the_rows(saved):
    array = ne.read(saved(",c,a,b\na,2,0,1\nb,4,3,0\nc,0,5,6\n"))
    assert array.values.tolist() == [[0, 1, 2], [3, 0, 4], [5, 6, 0]]
    with pytest.raises(ne.InputError, match=r"only in the rows of .*'c'.*only in its columns: 'x'"):
        ne.read(saved(",a,b,x\na,0,1,2\nb,3,0,4\nc,5,6,0\n"))


def test_totals_and_blank_cells(saved):
    path = saved(",a,b,c,Total\na,,,,0\nb,1,,,1\nc,,2,,2\nTotal,1,2,0,3\n")
    assert ne.read(path, missing="drop").values.tolist() == [[0, 0, 0], [1, 0, 0], [0, 2, 0]]


def test_a_symmetric_matrix_is_not_taken_for_its_own_labels(saved):
    for corner in ("0", "NaN", ""):
        text = f"{corner},1,2,7\n1,{corner},1,6\n2,1,{corner},5\n7,6,5,{corner}\n"
        assert ne.read(saved(text)).shape == (4, 4)


def test_triangles(saved):
    upper = "0 1 2 0\n0 0 3 0\n0 0 0 4\n0 0 0 0\n"
    half = np.loadtxt(saved(upper))
    assert np.array_equal(ne.read(saved(upper)), half)
    assert np.array_equal(ne.read(saved(upper), directed=False), half + half.T)
    assert np.array_equal(
        ne.read(saved("# command_history: tck2connectome\n" + upper)), half + half.T
    )
    ragged = saved("0\n1 0\n2 3 0\n0 0 4 0\n")
    assert np.array_equal(ne.read(ragged, directed=False), half + half.T)
    with pytest.raises(ne.InputError, match="only one triangle"):
        load(Data(observed=ragged))
    with pytest.raises(ne.InputError, match="lack its diagonal"):
        ne.read(saved("1\n2 3\n0 0 4\n5 0 0 6\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,0,1\n1,0,x,0\n0,1,0,1\n1,0,1,0\n", "'x' on line 2, column 3"),
        ("x,1,2,3.5\n1,0,1,0\n2,1,0,1\n3.5,0,1,0\n", "'x' on line 1, column 1"),
        ("0,1,0,1\n1,0,1,0\n0,1,0,1\n1,0", "2 cells on line 4"),
        ("0,1,0,1\n1,0,1,0\n0,1,0,1\n", "3 rows and 4 columns"),
        ("0;1,234\n1,234;0\n", 'decimal = "comma"'),
        ("0 1 5\n1 2 3\n0 2 4\n", 'layout = "matrix"'),
        ("# nothing\n\n", "holds no data"),
        ("Not found\n", "not a square matrix"),
        ("a,b,x\nb,c,2\nc,a,3\na,c,4\n", "'x' on line 1"),
        ("0 1 2\n1 2 3\n2 3 4\n3 0", "line 4"),
        ("0 1 2\n1 0 3\n2 3 4\n0 1 5", "twice, with the weights"),
        ("prey,predator\na,b\nb,c\nc,d\nb,a\n", "header or an edge"),
        ("a,b\nb,c\nc,B\nb,a\n", "both 'B' and 'b'"),
        ("1001 1002\n1002 2001\n2001 1002\n", 'numbering = "names"'),
        ("source,target,fa,count\n0,1,0.5,3\n1,0,0.2,4\n", '#fa", .*#count'),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(ne.InputError, match=message):
        ne.read(saved(text))


def test_each_doubt_has_its_key(saved):
    assert ne.read(saved("0;1,234\n1,234;0\n"), decimal="comma")[0, 1] == 1.234
    assert ne.read(saved("0;1,234\n1,234;0\n"), decimal="point")[0, 1] == 1234
    three = saved("0 1 5\n1 2 3\n0 2 4\n")
    assert ne.read(three, layout="matrix")[2, 2] == 4
    assert ne.read(three, layout="edges", directed=False)[2, 0] == 4
    codes = ne.read(saved("1001 1002\n1002 2001\n2001 1002\n"), numbering="names")
    assert list(codes.source) == ["1001", "1002", "2001"]
    columns = saved("source,target,fa,count\n0,1,0.5,3\n1,0,0.2,4\n")
    assert ne.read(f"{columns}#count")[1, 0] == 4
    assert ne.read(f"{columns}#binary")[1, 0] == 1


@pytest.mark.parametrize(
    "text",
    [
        "0 1 2\n1 2 3\n2 3 4\n0 3 5\n",
        "1\t2\t2\n2\t3\t3\n3\t4\t4\n4\t1\t5\n",
        "0 1 {'weight': 2}\n1 2 {'weight': np.int64(3)}\n2 3 {'weight': 4}\n0 3 {'weight': 5}\n",
        "My edges\nfrom;to;n\na;b;2,0\nb;c;3\nc;d;4\na;d;5\n",
        "Id,Weight,Target,Source\n0,2,b,a\n1,3,c,b\n2,4,d,c\n3,5,d,a\n",
        "17 18 2\n18 19 3\n19 MT 4\n17 MT 5\n",
        "a,b,2\nb,a,2\nb,c,3\nc,b,3\nc,d,4\nd,c,4\na,d,5\nd,a,5\n",
    ],
)
def test_edge_lists(saved, text):
    array = ne.read(saved(text), directed=False)
    array = array.sortby(["source", "target"]) if "source" in array.coords else array
    assert array.values.tolist() == [[0, 2, 0, 5], [2, 0, 3, 0], [0, 3, 0, 4], [5, 0, 4, 0]]


def test_the_direction_of_an_edge_list(saved):
    once = saved("source,target\na,b\nb,c\nd,a\n")
    with pytest.raises(ne.InputError, match=r"directed = false.*directed = true"):
        ne.read(once)
    assert ne.read(once, directed=True).sum() == 3
    assert load(Data(observed=once), undirected=True).observed.counts == [3]
    assert load(Data(observed=saved("0 1\n1 0\n1 2\n2 3\n"))).observed.directed
    assert ne.read(saved("Source,Target,Type\na,b,Undirected\nb,c,Undirected\n")).sum() == 4


def test_other_inputs_supply_the_nodes_that_an_edge_list_leaves_out(saved):
    places = saved("name,x,y,z\nd,0,0,0\nc,1,0,0\nb,3,0,0\na,6,0,0\n", "places.csv")
    named = load(
        Data(observed=saved("source,target\na,b\nc,b\n"), coordinates=places), undirected=True
    )
    assert named.labels == ("d", "c", "b", "a")
    assert named.observed.edges[0].tolist() == [[1, 2], [2, 3]]
    numbered = Data(observed=saved("1 2\n2 3\n1 3\n"), coordinates=places)
    with pytest.raises(ne.InputError, match='numbering = "from_0"'):
        load(numbered, undirected=True)
    shifted = load(numbered.model_copy(update={"numbering": "from_1"}), undirected=True)
    assert (shifted.n_nodes, shifted.observed.edges.max()) == (4, 2)
    with pytest.raises(ne.InputError, match="no distinct labels"):
        load(
            Data(observed=saved("source,target\na,b\nb,c\n"), distance=1 - np.eye(3)),
            undirected=True,
        )


@pytest.mark.parametrize(
    "text",
    [
        "a 1 2 3.5\nb -4 5 6\nc 7 8 9\nd 0 1 2\n",
        "ROI Label,ROI Name,R,A,S\n1,a,1,2,3.5\n2,b,-4,5,6\n3,c,7,8,9\n4,d,0,1,2\n",
        "lobe;Z (mm);name;X (mm);Y (mm)\nf;3,5;a;1;2\nf;6;b;−4;5\nf;9;c;7;8\nf;2;d;0;1\n",
        "1 a 1 2 3.5\n2 b -4 5 6\n3 c 7 8 9\n4 d 0 1 2\n",
        "x y z\na 1 2 3.5\nb -4 5 6\nc 7 8 9\nd 0 1 2\n",
        "name,x,y,z\n-,mm,mm,mm\na,1,2,3.5\nb,-4,5,6\nc,7,8,9\nd,0,1,2\nTotal,4,16,20.5\n",
    ],
)
def test_coordinates(saved, text):
    inputs = load(Data(coordinates=saved(text)))
    assert inputs.coordinates.tolist() == [[1, 2, 3.5], [-4, 5, 6], [7, 8, 9], [0, 1, 2]]
    assert inputs.labels == ("a", "b", "c", "d")
    assert inputs.distance[1, 2] == np.sqrt(11**2 + 9 + 9)


def test_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    book.active.append(["Read me: the network is on the next sheet"])
    for name, factor in [("before", 1), ("after", 2)]:
        sheet = book.create_sheet(name)
        for row in [["A title"], [], *(factor * W).tolist()]:
            sheet.append(row)
        book.save(path)
        if name == "before":
            assert np.array_equal(ne.read(path), W)
    with pytest.raises(ne.InputError, match=r'#before", .*#after"'):
        ne.read(path)
    assert np.array_equal(ne.read(f"{path}#after"), 2 * W)


@pytest.mark.parametrize("seed", range(60))
def test_the_quick_path_agrees_with_the_general_one(saved, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    n, separator = rng.integers(4, 12), rng.choice([",", ";", "\t", " ", "|"])
    values = rng.integers(0, 10, (n, n)) * (rng.random((n, n)) < 0.6)
    form = rng.choice(["{:d}", "{:.18e}", "{!r}"])
    values = values if form == "{:d}" else values * rng.normal(size=(n, n))
    rows = [[form.format(value) for value in row] for row in values.tolist()]
    if separator != "," and rng.random() < 0.5:
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    if rng.random() < 0.5:
        names = [f"r.{node}" for node in range(n)]
        rows = [["name", *names], *([name, *row] for name, row in zip(names, rows, strict=True))]
    path = saved(joined(rows, separator))
    quick = ne.read(path)
    assert np.array_equal(quick, values)
    monkeypatch.setattr(text_reader, "regular_table", lambda *_: int("never regular"))
    assert quick.identical(ne.read(path))
