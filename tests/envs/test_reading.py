"""Files as people save them give the clean file's numbers, or a message that settles the doubt."""

import gzip
import json

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from bandit_agents import Uniform
from bandit_envs import Forecasts, Portfolio, Supervised, Table
from helpers import BANDIT, CONVEX, play

VALUES = [[0.5, 1200.25, -3.0], [0.125, 7.5, 2e-5], [1.0, 0.0, 4.75]]
NAMES = ("Zürich", "São Paulo", "c")
CLEAN = "Zürich,São Paulo,c\n0.5,1200.25,-3\n0.125,7.5,2e-5\n1,0,4.75\n"
FRAME = pd.DataFrame(VALUES, columns=NAMES)


def with_column(cells, text=CLEAN):
    return "".join(f"{cell},{line}\n" for cell, line in zip(cells, text.splitlines(), strict=True))


def read(tmp_path, content, name="table.csv", kind=Table, *arguments, **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return kind.read(tmp_path / name, *arguments, **options)


SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "grouped digits": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "quoted groups": CLEAN.replace("1200.25", '"1,200.25"'),
    "typographic minus": CLEAN.replace("-3", "\N{MINUS SIGN}3"),
    "percent": CLEAN.replace("0.125", "12.5%"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "title": "Losses for 2024\n\n" + CLEAN,
    "padded title": "Losses,,\nExported,2024-01-31,\n,,\n" + CLEAN,
    "wide title": "Losses by city, in euros, draft\n\n" + CLEAN,
    "title with a comma": "Losses, by city, 2024\n" + CLEAN,
    "savetxt's header": "# " + CLEAN,
    "months": with_column(["month", "Nov-23", "Dec-23", "Jan-24"]),
    "quarters": with_column(["when", "2023Q4", "2024Q1", "2024Q2"]),
    "fractional timestamps": with_column(["timestamp", 1700000000.5, 1700000001.25, 1700000002.5]),
    "R's write.table": '"Zürich" "São Paulo" "c"\n'
    '"1" 0.5 1200.25 -3\n"2" 0.125 7.5 2e-5\n"3" 1 0 4.75\n',
    "units": CLEAN.replace("\n", "\nMW,MW,MW\n", 1),
    "footer": CLEAN + "\nSource: the census, 2nd edition\n",
    "weeks": with_column(["week", "2023-W52", "2024-W01", "2024-W02"]),
    "dates as digits": with_column(["Datum", "20240130", "20240131", "20240201"]),
    "comment": "# one, two, three\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "dates": with_column(["date", "2024-01-30", "2024-01-31", "2024-02-01"]),
    "day-first dates": with_column(["Tag", "30.01.2024", "31.01.2024", "01.02.2024"]),
    "month-first dates": with_column(["when", "1/30/24", "1/31/24", "2/1/24"]),
    "spelt dates": with_column(["when", "30 Jan 2024", "31 Jan 2024", "1 Feb 2024"]),
    "compact dates": with_column(["Date", "20240130", "20240131", "20240201"]),
    "pandas index": FRAME.to_csv(),
    "named index": with_column(["round", 1, 2, 3]),
    "row labels": with_column(["trial", "first", "second", "third"]),
    "remarks": with_column(["Notes", "", "checked", ""]),
}


@pytest.mark.parametrize("form", SAME)
def test_an_ordinary_text_file_reads_as_the_clean_one(form, tmp_path):
    table = read(tmp_path, SAME[form])
    assert (table.rows.tolist(), table.labels) == (VALUES, NAMES)


def test_other_formats_read_as_the_clean_one(tmp_path):
    dated = FRAME.set_index(pd.date_range("2024-01-30", periods=3, name="date"))
    dated.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(["Read me first"]).to_excel(
            book, sheet_name="About", index=False, header=False
        )
        dated.to_excel(book, startrow=2, startcol=1)
    np.save(tmp_path / "t.npy", VALUES)
    np.savetxt(tmp_path / "t.txt", VALUES)
    named = [
        Table(dated),
        Table(dated.reset_index()),
        read(tmp_path, gzip.compress(CLEAN.encode()), "t.csv.gz"),
    ]
    named += [Table.read(tmp_path / name) for name in ("t.parquet", "t.xlsx")]
    bare = [
        Table(VALUES),
        Table.read(tmp_path / "t.npy"),
        Table.read(tmp_path / "t.txt"),
        read(tmp_path, CLEAN.partition("\n")[2]),
    ]
    assert [table.rows.tolist() for table in named + bare] == [VALUES] * 9
    assert [table.labels for table in named + bare] == [NAMES] * 5 + [()] * 4


BACKWARDS = with_column(["date", "2024-02-01", "2024-01-31", "2024-01-30"])
DOUBTS = [
    (CLEAN.replace("7.5", ""), "row 3, column 'São Paulo' is empty", None, None),
    (
        CLEAN.replace("7.5", "n/a"),
        "row 3, column 'São Paulo' has 'n/a'.*ignore=",
        {"ignore": "São Paulo"},
        np.delete(VALUES, 1, 1),
    ),
    (CLEAN.replace("7.5", "inf"), "row 3, column 'São Paulo' has inf", None, None),
    (CLEAN.replace("0.5,1200.25,-3", "0.5"), "row 2, column 'São Paulo' is empty", None, None),
    (CLEAN.replace("4.75", "4,75"), "row 4 has a number in column 3", None, None),
    (
        "0.5,1\n0.1,0.2,0.3\n0.4,0.5,0.6\n",
        "row 1 has fewer cells",
        {"skip_rows": 1},
        [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]],
    ),
    ("0.5,oops\n0.1,0.2\n", "row 1, column 1 has 'oops'", {"header": True}, [[0.1, 0.2]]),
    (BACKWARDS, "row 3, column 'date'.*backwards.*sort_dates", {"sort_dates": True}, VALUES[::-1]),
    (BACKWARDS, "backwards", {"sort_dates": False}, VALUES),
    (
        with_column(["day", 1, 2, 3]),
        r"row 2, column 'day'.*ignore=\['day'\]",
        {"ignore": ["day"]},
        VALUES,
    ),
    (with_column(["day", 1, 2, 3]), "could be an index", {"columns": ["day"]}, [[1], [2], [3]]),
    (
        pd.DataFrame(VALUES).to_csv(index=False),
        "row 1.*header=True or False",
        {"header": True},
        VALUES,
    ),
    ("a;b\n1,234;2,500\n", "row 2, column 'a'.*decimal=", {"decimal": ","}, [[1.234, 2.5]]),
    ("a;b\n1.234;2.500\n", "two ways", {"decimal": ","}, [[1234, 2500]]),
    ("loss\n0,5\n0,25\n", "row 1 has fewer cells", {"decimal": ","}, [[0.5], [0.25]]),
    (
        with_column(["m", "Jan-24", "Dec-23", "Nov-23"]),
        "backwards",
        {"sort_dates": True},
        VALUES[::-1],
    ),
    (
        with_column(["", 20240103, 20240102, 20240101]),
        "backwards",
        {"sort_dates": True},
        VALUES[::-1],
    ),
    (
        with_column(["d,t", *(f"2024-01-01,{h}:00" for h in (12, 11, 10))]),
        "backwards",
        {"sort_dates": True},
        VALUES[::-1],
    ),
    (
        "CA,ID,TX\n5,9,2\n1,3,8\n4,7,1\n",
        "column 'ID'.*index or data",
        {"columns": [0, 1, 2]},
        [[5, 9, 2], [1, 3, 8], [4, 7, 1]],
    ),
    ("time,a\n" + "".join(f"{t / 2},0.{t % 3}\n" for t in range(9)), "column 'time'", None, None),
    (
        with_column(["fee", "US$0.6", "US$0.7", "US$0.2"]),
        "column 'fee' has 'US",
        {"ignore": 0},
        VALUES,
    ),
    (
        "ad,0.1,0.2\nx,0.5,0.6\ny,0.7,0.8\n",
        "may be names",
        {"header": True},
        [[0.5, 0.6], [0.7, 0.8]],
    ),
    ("0,5\n0,25\n", "one number or two", {"decimal": ","}, [[0.5], [0.25]]),
    ("a,b\n0.1,1\n0.2,3\n0.6,2\n0.3,2\n", "row 5 is the mean", None, None),
    ("a,a\n0.1,0.2\n", "have the name 'a'", None, None),
    ('a,notes\n1,"open\n2,\n', "row 2 opens a quote", None, None),
    ("a,b\n", "no rows", None, None),
    ("", "no table", None, None),
]


@pytest.mark.parametrize(("content", "message", "cure", "expected"), DOUBTS)
def test_a_doubt_gets_a_message_and_the_option_settles_it(
    content, message, cure, expected, tmp_path
):
    with pytest.raises(ValueError, match=f"table.csv: .*{message}"):
        read(tmp_path, content)
    if cure:
        np.testing.assert_array_equal(read(tmp_path, content, **cure).rows, expected)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.npy", "t.csv.gz"])
def test_a_file_that_is_not_what_its_name_says_is_named_in_the_error(name, tmp_path):
    with pytest.raises(ValueError, match=name):
        read(tmp_path, CLEAN, name)


@pytest.mark.parametrize("header", [None, True, False])
@pytest.mark.parametrize("top", ["2023-12-30,0.5,,0.2", "day,a,,c"])
def test_a_first_row_with_a_hole_is_never_dropped_as_a_title(top, header, tmp_path):
    rows = "".join(f"2024-01-0{day},0.1,0.{day % 3},0.3\n" for day in range(1, 6))
    with pytest.raises(ValueError, match=r"row 1, column|column 2, which has no name"):
        read(tmp_path, f"{top}\n{rows}", header=header)


def test_true_and_false_are_1_and_0(tmp_path):
    assert read(tmp_path, "a,b\nTrue,FALSE\nFalse,TRUE\n").rows.tolist() == [[1, 0], [0, 1]]


def test_numbers_above_a_column_of_dates_are_names(tmp_path):
    assert read(tmp_path, "Day,7203,0.5\n2024-01-01,1,2\n2024-01-02,4,3\n").labels == (
        "7203",
        "0.5",
    )


def test_an_outcomes_number_always_counts_the_sources_columns():
    table = np.arange(8).reshape(2, 4) + 0.5
    for options in ({}, {"ignore": [0]}, {"columns": [1, 3]}):
        assert Forecasts(table, np.int64(2), **options).outcomes.tolist() == [2.5, 6.5]
    with pytest.raises(ValueError, match="ignored"):
        Forecasts(table, 2, columns=[0, 1], ignore=[2])
    with pytest.raises(ValueError, match="another index"):
        Forecasts(FRAME, FRAME["c"].iloc[::-1])


def test_a_spreadsheet_error_cell_is_reported(tmp_path):
    FRAME.astype(str).replace("7.5", "#DIV/0!").to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(ValueError, match="row 3, column 'São Paulo' has '#DIV/0!'"):
        Table.read(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Table([[0, np.nan]]), "row 0, column 1 has nan"),
        (lambda: Table(np.ma.masked_equal([[0, 9]], 9)), "row 0, column 1 has nan"),
        (lambda: Table([0, 1]), r"shape \(2,\)"),
        (lambda: Table([[0, 1], [1]]), "equal length"),
        (lambda: Table(FRAME, loss_bounds=(0, 1)), "row 0, column 'São Paulo' has 1200.25.*Widen"),
        (lambda: Table(FRAME, columns=["Zurich"]), "Did you mean 'Zürich'"),
        (lambda: Table(FRAME.set_index(pd.date_range("2024", periods=3)[::-1])), "backwards"),
        (lambda: Portfolio([[10, 5], [11, 0]], values="prices"), "row 1, column 1 has 0.*positive"),
        (lambda: Portfolio([[10, 5]], values="prices"), "n - 1 rounds"),
        (lambda: Portfolio([[100, 50], [101, 49]]), "values='prices'"),
        (lambda: Portfolio([[100, 50], [101, 49]], values="relatives"), "values='prices'"),
        (lambda: Portfolio(np.linspace([1.05, 0.9], [1.2, 0.8], 40)), "values='prices'"),
        (lambda: Portfolio([[0.01, -0.02]]), "values='returns'"),
        (lambda: Portfolio([[1.01, 0.98]] * 5, values="returns"), "values='relatives'"),
        (
            lambda: Portfolio(np.random.default_rng(0).normal(1, 0.01, (99, 2)), values="prices"),
            "values='relatives'",
        ),
        (lambda: Forecasts(FRAME, [1, 2]), "3 rows"),
        (lambda: Forecasts(FRAME, "c", loss="hinge"), "square, absolute"),
        (
            lambda: Supervised(FRAME, "c", loss="logistic"),
            "row 0, column 'c' has -3.*labels 0 and 1",
        ),
    ],
)
def test_data_that_is_wrong_is_refused_with_its_place(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_prices_returns_and_relatives_are_one_market():
    markets = (
        Portfolio([[10, 4], [11, 2], [22, 3]], "prices"),
        Portfolio([[0.1, -0.5], [1, 0.5]], "returns"),
    )
    for market in markets:
        np.testing.assert_allclose(market.rows, [[1.1, 0.5], [2, 1.5]])
    assert Portfolio([[100, 50]], check=False).rounds == 1


def test_rewards_are_negated_and_names_label_the_comparator():
    env = play(Uniform(), gym.make(BANDIT, adversary=Table(FRAME, values="rewards")))
    assert (env.comparator.label, env.comparator.loss) == ("São Paulo", -1207.75)
    assert env.unwrapped.rules.loss_bounds == (-1200.25, 3)


def test_an_outcome_is_a_name_a_number_or_a_series():
    forms = (
        Forecasts(FRAME, "c"),
        Forecasts(VALUES, -1),
        Forecasts(FRAME, "c", columns=NAMES[:2]),
        Forecasts(FRAME.iloc[:, :2], FRAME["c"]),
    )
    for data in forms:
        assert np.column_stack([data.rows, data.outcomes]).tolist() == VALUES


def test_labels_of_0_and_1_are_minus_1_and_1():
    assert Supervised(VALUES, [True, False, True], "logistic").outcomes.tolist() == [1, -1, 1]


def test_data_is_copied_and_a_constant_table_plays():
    losses = np.ones((3, 2))
    table = Table(losses)
    losses[0, 0] = 5
    assert play(Uniform(), gym.make(BANDIT, adversary=table)).total_loss == 3


@pytest.mark.parametrize(
    "data",
    [
        Table(FRAME),
        Portfolio([[1.1, 0.9]]),
        Forecasts(FRAME, "c", "absolute", 2),
        Supervised(FRAME, "c"),
    ],
    ids=str,
)
def test_data_survives_json(data):
    twin = json.loads(json.dumps(data.to_dict()))
    first, second = (play(Uniform(), gym.make(CONVEX, adversary=one)) for one in (data, twin))
    assert (first.regret, first.comparator.label) == (second.regret, second.comparator.label)
