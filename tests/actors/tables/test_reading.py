import gzip
import json
import sqlite3
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actors.analyst import script
from actors.analyst.inputs import describe
from messages.analyst.tables import ReadOptions
from messages.base import ProofhiveError

HEAD = ["day", "café", "amount", "units"]
ROWS = [
    ["2024-01-13", "Zoé, Sud", 1234.5, 3],
    ["2024-02-01", "Nord", -0.25, 40],
    ["2024-03-09", "Est", 7.0, 5],
]
FRAME = pd.DataFrame(ROWS, columns=HEAD)
CLEAN = [
    ("day", "date", None, "2024-01-13", "2024-03-09"),
    ("café", "text", None, None, None),
    ("amount", "number", 1241.25, -0.25, 1234.5),
    ("units", "integer", 48, 3, 40),
]


def read(path, **spelling):
    return describe(path, path.name, ReadOptions(**spelling))


def figures(table):
    return [(c.name, c.type, c.sum, c.min, c.max) for c in table.columns]


def of_text(folder, text, name="t.csv", **spelling):
    (folder / name).write_text(text, encoding="utf-8")
    return read(folder / name, **spelling)


@pytest.mark.parametrize("city", ["Oslo", "New York"])
@pytest.mark.parametrize(
    "padded", ["{} ", " {}", "{}\t", "{}\u00a0", "{}\u2003", "{}\u3000", '"{}\n"']
)
@pytest.mark.parametrize("lines", ["city,n\n{},1\n{},2\n", "n,city\n1,{}\n2,{}"])
def test_white_space_around_a_value_is_no_part_of_it(tmp_path, lines, padded, city):
    (table,) = of_text(tmp_path, lines.format(city, padded.format(city))).tables
    assert {each.name: each.samples for each in table.columns}["city"] == (city,)


@settings(max_examples=40)
@given(
    sep=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    dates=st.sampled_from(
        ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%b %d, %Y"]
    ),
    above=st.sampled_from(["", "Sales report\n", "Sales report\n\nAll figures in euros\n"]),
    below=st.sampled_from(["", "\n\n", "Exported by the shop\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
)
def test_a_csv_gives_the_same_however_it_was_saved(
    tmp_path_factory, sep, decimal, encoding, dates, above, below, ending
):
    frame = FRAME.assign(day=pd.to_datetime(FRAME["day"]))
    text = above + frame.to_csv(sep=sep, decimal=decimal, date_format=dates, index=False) + below
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(text.replace("\n", ending).encode(encoding))
    (table,) = read(path).tables
    assert table.rows == 3 and figures(table) == CLEAN


def to_sqlite(path):
    with sqlite3.connect(path) as database:
        FRAME.to_sql('odd "name"', database, index=False)


def to_excel(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame().to_excel(book, sheet_name="Empty")
        dated = FRAME.assign(day=pd.to_datetime(FRAME["day"]))
        dated.to_excel(book, sheet_name="Sales", index=False, startrow=3, startcol=1)
        book.sheets["Sales"]["A1"] = "Sales report"


FORMS = {
    "t.xlsx": to_excel,
    "t.db": to_sqlite,
    "t.parquet": FRAME.astype({"day": "datetime64[us]"}).to_parquet,
    "t.zip": lambda path: FRAME.to_csv(
        path, index=False, compression={"method": "zip", "archive_name": "in/t.csv"}
    ),
    "t.csv.tar.gz": lambda path: FRAME.to_csv(path, index=False),
    "t.json": lambda path: FRAME.to_json(path, orient="records"),
    "columns.json": FRAME.to_json,
    "inside.json": lambda p: p.write_text(json.dumps({"n": 3, "rows": FRAME.to_dict("records")})),
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(FRAME.to_csv(index=False).encode())),
    "t.txt": lambda path: FRAME.to_csv(path, sep="\t", index=False),
    "t.md": lambda path: path.write_text(
        "# Sales\n\n" + "".join(f"| {' | '.join(map(str, r))} |\n" for r in (HEAD, "----", *ROWS))
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_format_loads_in_the_notebook_as_it_was_described(tmp_path, monkeypatch, name):
    FORMS[name](tmp_path / name)
    described = read(tmp_path / name)
    assert [figures(table) for table in described.tables] == [CLEAN]
    monkeypatch.chdir(tmp_path)
    logged, names = type(described).model_validate_json(described.model_dump_json()), {}
    for cell in script.loading_cells(list(script.variables([logged]))):
        exec(cell, names)
    assert names["df"]["amount"].sum() == 1241.25 and names["df"]["day"].max().month == 3


@pytest.mark.parametrize(
    ("values", "kind", "total"),
    [
        (["$1,234.50", "(34.50)", "N/A"], "integer", 1200),
        (["1.234,5 €", "−0,25", "-"], "number", 1234.25),
        (["1 234", "12'000", "5"], "integer", 13239),
        (["３．５", "1", "inf"], "number", 4.5),
        (["00123", "04000", "12345"], "text", None),
        (["TRUE", "false", ""], "boolean", None),
        (["1.2.3", "10.0.1", "2.0.0"], "text", None),
        (["9007199254740993", "1", "1"], "integer", 9007199254740995),
    ],
)
def test_spellings_of_values(tmp_path, values, kind, total):
    text = "k\tv\n" + "".join(f"a\t{value}\n" for value in values)
    column = of_text(tmp_path, text).tables[0].columns[1]
    assert column.sum == total and column.type in (kind, "number" if total else kind)


def test_a_total_is_left_out_and_a_stray_word_is_named(tmp_path):
    found = of_text(tmp_path, "k,a,b\nx,1,1\ny,2,2\nz,3,oops\nTotal,6,3\n")
    assert found.tables[0].columns[1].sum == 6
    assert "Total 6 3" in found.notes[0] and "'oops' is not a number" in found.notes[1]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "a,b\n1,2\n3,4,5\n6,7\n", "has more fields than the header"),
        ("t.csv", 'a,b\n1,"2\n3,4\n', "a quote is not closed"),
        ("t.jsonl", '{"a": 1}\n{"a": \n', "line 2 is not valid JSON"),
        ("t.csv", "a,b\nx,y\nx,y,z\nx,y,z\nx,y\n", "has more fields than the header"),
        ("t.csv", "a,b\n" + "1,2\n" * 99_999 + "1,2,3\n", "line 100001 has more fields"),
        ("t.csv", "a,b\nx,1,2\ny,3,4\n", "has more fields than the header"),
        ("t.csv", "a,b\n1,\0\n" * 9, "NUL bytes"),
        ("t.xlsx", "PK\x03\x04 cut short", "t.xlsx cannot be read"),
    ],
    ids=lambda value: value[:30],
)
def test_a_broken_file_gets_its_cause(tmp_path, name, text, message):
    with pytest.raises(ProofhiveError, match=message):
        of_text(tmp_path, text, name)


def test_units_day_numbers_accents_and_a_fence(tmp_path):
    rows = "45292,Orle\u0301ans,1\n45293,Orléans,2\n45294,ORLÉANS,3"
    found = of_text(tmp_path, f"```csv\ndate,town,cost\n,,$\n{rows}\n```\n")
    date, town, cost = found.tables[0].columns
    assert (date.min, town.distinct, cost.sum) == ("2024-01-01", 2, 6)
    assert "both 'Orléans' and 'ORLÉANS'" in found.notes[-1]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",a,b\n0,1,2\n1,3,4\n", ["column_1", "a", "b"]),
        (",a\n0,1\n1,3\n", ["column_1", "a"]),
        ("Title\na,,,d\nx,1,2,3\ny,4,5,6\n", ["a", "column_2", "column_3", "d"]),
        ("Title\nx,1.5\ny,2\n", ["column_1", "column_2"]),
        ("x,1.5\ny,2\n", ["column_1", "column_2"]),
        ("town,2023,2024\nx,1,2\ny,3,4\n", ["town", "2023", "2024"]),
        ("0,1\n5,6\n7,8\n", ["0", "1"]),
    ],
)
def test_no_row_of_data_is_taken_for_the_header(tmp_path, text, names):
    (table,) = of_text(tmp_path, text).tables
    assert (table.rows, [column.name for column in table.columns]) == (2, names)


def test_a_last_row_with_only_a_name_is_no_footer(tmp_path):
    assert of_text(tmp_path, "town,n\nSan José,1\nRome,2\nNew York,\n").tables[0].rows == 3


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(201 << 20)
    with pytest.raises(ProofhiveError, match="over the limit of 200 MB"):
        read(tmp_path / "big.csv")


def summary(found):
    (table,) = found.tables
    last = table.columns[-1]
    return table.rows, last.sum if last.sum is not None else last.max or last.missing


@pytest.mark.parametrize(
    ("text", "assumed", "flag", "undo", "undone"),
    [
        ("k,n\nAll,9\nx,4\ny,5\n", (2, 9), "--keep-rows", {"keep_rows": True}, (3, 18)),
        (
            "k,n\na,1\nb,2\nSubtotal,3\nc,4\nd,6\nSubtotal,10\n",
            (4, 13),
            "--keep-rows",
            {"keep_rows": True},
            (6, 26),
        ),
        ("k,n\na,1\n,\nb,2\n", (2, 3), "--keep-rows", {"keep_rows": True}, (3, 3)),
        ("n\n1\n\n2\n", (2, 3), "--keep-rows", {"keep_rows": True}, (3, 3)),
        (
            "k,d\na,25/03/55\nb,14/07/61\n",
            (2, "1961-07-14"),
            "--latest-year",
            {"latest_year": 2070},
            (2, "2061-07-14"),
        ),
        (
            "k,d\na,01/02/2024\nb,03/02/2024\n",
            (2, "2024-02-03"),
            "--month-first",
            {"day_first": False},
            (2, "2024-03-02"),
        ),
        ("k;n\na;1.250\nb;2.500\n", (2, 3.75), "--decimal", {"decimal": ","}, (2, 3750)),
        ("k,n,m\na,1,5\nb,2,7\nTotal,3,6\n", (3, 18), "--drop-rows", {"drop_rows": True}, (2, 12)),
        ("k,5,10\na,4,3\nb,9,1\n", (2, 4), "--header 0", {"header": 0}, (3, 14)),
        ("n,s\n1,f\n2,null\n", (2, 0), "--missing null", {"missing": ["null"]}, (2, 1)),
        ("k,p\na,$2\nb,€3\n", (2, 0), "--type p=number", {"types": {"p": "number"}}, (2, 5)),
        ("n,s\n1,f\nNA,NA\n3,m\n", (3, 1), "--type s=text", {"types": {"s": "text"}}, (3, 0)),
    ],
)
def test_what_is_assumed_has_a_note_that_names_the_flag_which_undoes_it(
    tmp_path, text, assumed, flag, undo, undone
):
    found = of_text(tmp_path, text)
    assert summary(found) == assumed and found.notes and all(flag in x for x in found.notes)
    assert summary(of_text(tmp_path, text, **undo)) == undone


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("t.csv", "k,paid_to_date\na,41000\nb,45000\n", (2, 86000)),
        ("t.csv", "k,said\na,Yes\nb,None\nc,No\n", (3, 0)),
        ("t.csv", "k,country\na,NA\nb,DE\n", (2, 0)),
        ("t.csv", ",2020,,2021,\nk,in,out,in,out\na,1,2,3,4\nb,5,6,7,8\n", (2, 12)),
        ("t.json", '[["k", "n"], ["a", 1], ["b", 2]]', (2, 3)),
        ("t.json", '{"a": {"n": 1}, "b": {"n": 2}, "c": {"n": 4}}', (3, 7)),
    ],
)
def test_a_clean_table_gets_no_note(tmp_path, name, text, expected):
    found = of_text(tmp_path, text, name)
    assert (summary(found), found.notes) == (expected, ())


def loaded(folder, monkeypatch, described):
    monkeypatch.chdir(folder)
    names = {}
    for cell in script.loading_cells(list(script.variables([described]))):
        exec(cell, names)
    return names


@pytest.mark.parametrize(
    ("text", "rows", "last", "doubts"),
    [
        ("k,year,n\nEaster,2020,4\nAll Souls,2020,5\nYule,2020,9\n", 3, 18, 0),
        ("firm,n\nAral,30\nEsso,50\nTotal,35\n", 3, 115, 0),
        ("firm,n\nAral,30\nEsso,50\nTotal,90\n", 3, 170, 1),
        ("k,n,m\na,1,2.5\nb,2,3.5\nNorth total,3,6\n", 2, 6, 0),
        ("k,rate\na,10%\nb,40%\nAll,17%\n", 3, 67, 1),
        ("k,n\na,1\nb,2\nSan Luis,\nLa Paz,\n", 4, 3, 0),
        ("k,n\na,1\nb,2\nall figures are rough,\n", 3, 3, 1),
        ("k,n\na,1\nb,2\n\nSource: the shop\n", 2, 3, 0),
        (",a,b\nx,hot,wet\ny,cold,dry\n", 2, 0, 0),
        ("town\nBonn\nCork, Ireland\n", 2, 0, 0),
        ("n\n1,5\n2,25\n", 2, 3.75, 0),
        ("k,2020-01-31,2020-02-29\na,1,2\nb,3,4\n", 2, 6, 0),
        ("k\tn\na\t12.500\nb\t700\n", 2, 13200, 1),
        ("k,n\na,1.250\nb,2.500\n", 2, 3.75, 0),
        ("k;n;m\na;0,5;1.250\nb;2;2.500\n", 2, 3750, 0),
        ("k,d\na,01/05/2020\nb,01/06/2020\n", 2, "2020-06-01", 1),
        ("e,d\n25/01/2020,02/03/2020\n", 1, "2020-03-02", 0),
        ("k,d\na,20/03/41\nb,21/11/33\n", 2, "2041-03-20", 1),
        ("k,d\na,21/07/13\nb,21/07/14\n", 2, "2021-07-14", 2),
        ("k,n\na,1\nb,2\nk,n\nc,3\n", 3, 6, 0),
        ("k,n\na,1\nb,none\n", 2, 0, 0),
        ("k,n\na,1\nb,2\n,3\n", 3, 6, 1),
        ("k,n\na,1\nb,2\n,4\n", 3, 7, 0),
        ("k,n\na,1\nSource,\n#tag,\n", 3, 1, 0),
        ("Name:,Age:\nAnn,3\nBob,4\n", 2, 7, 0),
        ("x,x\nhot,wet\ncold,dry\n", 2, 0, 0),
        ("k,n\n-,kg\na,1\nb,2\n", 2, 3, 0),
        ("a b\n1 2\n3 4\n", 2, 6, 0),
    ],
)
def test_rows_and_values_are_kept_unless_there_is_only_one_reading(
    tmp_path, text, rows, last, doubts
):
    found = of_text(tmp_path, text)
    assert (summary(found), len(found.tables[0].doubts)) == ((rows, last), doubts), found.notes


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("python", ["3.9", "3.10", "3.11"]),
        ("release", ["1.20", "2.35"]),
        ("part_code", ["12E3", "45E1"]),
        ("mobile", ["+4915112345678", "+4915187654321"]),
        ("n", ["123456789012345678901234", "1"]),
        ("surname", ["Null", "Nan", "Na"]),
        ("tool", ["1.2.10", "1.3.11"]),
        ("grade", ["2-", "3"]),
        ("said", ["yes", "no"]),
        ("at", ["2020-01-01 10:00+01:00", "2020-01-01 10:00"]),
        ("share", ["12%", "0.2"]),
    ],
)
def test_what_a_type_would_change_stays_text(tmp_path, monkeypatch, name, values):
    found = of_text(tmp_path, f"k,{name}\n" + "".join(f"a,{value}\n" for value in values))
    assert loaded(tmp_path, monkeypatch, found)["df"][name].tolist() == values


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.parquet", "t.db"])
def test_a_long_id_beside_a_gap_keeps_each_digit(tmp_path, monkeypatch, name):
    frame = pd.DataFrame({"k": ["a", "b"], "parent": pd.array([2**60 + 1, None], "Int64")})
    writers = {
        "t.csv": lambda path: frame.to_csv(path, index=False),
        "t.json": lambda path: frame.to_json(path, orient="records"),
        "t.parquet": frame.to_parquet,
        "t.db": lambda path: frame.to_sql("t", sqlite3.connect(path), index=False),
    }
    writers[name](tmp_path / name)
    parent = loaded(tmp_path, monkeypatch, read(tmp_path / name))["df"].parent
    assert int(parent[0]) == 2**60 + 1 and parent.isna()[1]


def test_a_frames_own_types_survive(tmp_path, monkeypatch):
    frame = pd.DataFrame(
        {
            "v": ["3.1", "3.10"],
            "d": ["01/02/2020", "NA"],
            "c": pd.Categorical(["1", "2"]),
            "t": pd.date_range("2020-03-28", periods=2, tz="Europe/Paris"),
            "span": pd.to_timedelta([1, 2], "h"),
            "small": pd.array([1, 2], "int8"),
        }
    )
    frame.to_parquet(tmp_path / "t.parquet")
    found = read(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(loaded(tmp_path, monkeypatch, found)["df"], frame)
    assert not found.notes


def test_times_keep_their_zones(tmp_path, monkeypatch):
    text = "a,b\n2020-03-28T22:00+01:00,2020-03-28T23:00-04:00\n"
    text += "2020-03-29T22:00+02:00,2020-03-29T23:00-04:00\n"
    frame = loaded(tmp_path, monkeypatch, of_text(tmp_path, text))["df"]
    assert [time.hour for time in frame.a] == [22, 22] and frame.b.dt.hour.tolist() == [23, 23]
    assert [(b - a).seconds // 3600 for a, b in zip(frame.a, frame.b, strict=True)] == [6, 7]
    assert loaded(tmp_path, monkeypatch, of_text(tmp_path, text, utc=True))["df"].a.dt.hour[1] == 20


@pytest.mark.parametrize("between", ["", "\n", "\nLast year\n"])
def test_tables_under_each_other_stay_apart(tmp_path, between):
    found = of_text(tmp_path, f"k,2021\na,1\nb,2\n{between}k,2020\na,30\nb,40\n")
    assert [table.columns[1].sum for table in found.tables] == [3, 70]


def test_a_workbook_gives_what_a_person_sees(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [
        ["Shops"],
        [],
        ["area", "post", "share", "rent"],
        ["Up", 501, 0.125, 90],
        [None, 20134, "15%"],
    ]
    for row in rows:
        sheet.append(row)
    for cells in ("A1:D1", "A4:A5", "D4:D5"):
        sheet.merge_cells(cells)
    sheet["B4"].number_format = sheet["B5"].number_format = "00000"
    sheet["C4"].number_format = "0.0%"
    book.save(tmp_path / "t.xlsx")
    frame = loaded(tmp_path, monkeypatch, read(tmp_path / "t.xlsx"))["df"]
    assert frame.iloc[:, :3].to_numpy().tolist() == [["Up", "00501", 12.5], ["Up", "20134", 15]]
    assert frame.rent.sum() == 90
    sheet["D4"] = "=B4*2"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ProofhiveError, match="as in cell D4, have no saved value"):
        read(tmp_path / "t.xlsx")


def test_an_archive_holds_tables_arrays_and_documents(tmp_path, monkeypatch):
    np.savez(tmp_path / "t.zip.npz", grid=np.arange(12).reshape(2, 3, 2), line=np.ones(4))
    with zipfile.ZipFile(tmp_path / "t.zip.npz", "a") as packed:
        packed.writestr("docs/manual.md", "Fees are net.\n" * 9000)
        packed.writestr("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(99))
        packed.writestr("__MACOSX/._x", b"\0")
    found = read(tmp_path / "t.zip.npz")
    names = loaded(tmp_path, monkeypatch, found)
    assert names["grid"].shape == (2, 6) and names["line"].to_numpy().sum() == 4
    assert len(names["manual_text"]) == 126_000
    assert "(2, 3, 2)" in found.notes[0] and "photo.png cannot be read" in found.notes[1]
