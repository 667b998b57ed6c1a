"""Tables as vendors and spreadsheets export them. A refusal is cured by following its message."""

import re
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import savemat

from bandit_envs import Forecasts, Portfolio, Supervised, Table
from bandit_envs.data import reading
from bandit_envs.data.files import text
from helpers import ROOT

EXPORTS = ROOT / "tests" / "fixtures" / "exports"
OPTION = re.compile(r"\b(\w+)=(slice\([^)]*\)|\([^)]*\)|\[[^\]]*\]|'[^']*'|True|False|\d+)")
RNG = np.random.default_rng(0)
DAYS = pd.bdate_range("2020-01-01", periods=300, name="Date")


def refusal(kind, source, **options):
    with pytest.raises(ValueError) as raised:
        kind(source, **options)
    return str(raised.value)


def offers(message):
    return [{name: eval(value)} for name, value in OPTION.findall(message) if "..." not in value]


def followed(kind, source, **options):
    """The data after taking the first cure of each message, and how many that took."""
    for count in range(4):
        try:
            return kind(source, **options), count
        except ValueError as error:
            options |= offers(str(error))[0]
    raise AssertionError(f"The cures do not end: {options}")


def saved(tmp_path, content, name="t.csv"):
    (tmp_path / name).write_text(content, "utf-8")
    return tmp_path / name


PRICES = {"values": "prices"}
TWO_STOCKS = [[1.01, 0.95], [0.99, 1.1], [1, 1]]
FOUR_DAYS = [[3, 5, 1], [4, 2, 6], [1, 7, 2], [5, 3, 4]]
ONE_STOCK = [[49.4 / 49.5], [49.7 / 49.4], [50 / 49.7]]
FARM = [[1.25, -1.4, 0.5], [-0.75, 0.3, 2.25], [0.5, 3.25, -1.5], [2, 0.45, 0.25]]
BONDS = [[0.25, -0.1], [-0.3, 0.2], [0.15, 0.05], [0.1, -0.2]]
REFUSED = [
    ("one_stock.csv", Portfolio, PRICES, "bracket", ONE_STOCK, "Adj Close"),
    ("one_stock.csv", Portfolio, {}, "bracket", ONE_STOCK, "Adj Close"),
    ("one_stock.csv", Portfolio, PRICES | {"ignore": "Volume"}, "bracket", ONE_STOCK, "Adj Close"),
    ("three_header_rows.csv", Portfolio, PRICES, "crosses", TWO_STOCKS, "ALD,BIR"),
    ("three_header_rows.csv", Portfolio, PRICES | {"skip_rows": 3}, "volume", TWO_STOCKS, ""),
    (
        "long_prices.csv",
        Portfolio,
        PRICES | {"ignore": [], "sort_dates": False},
        "long=",
        [[202.5 / 200.5, 20.25 / 20.5], [201.5 / 202.5, 20.75 / 20.25]],
        "ALD,BIR",
    ),
    (
        "missing_code.csv",
        Table,
        {"values": "rewards"},
        "row 4, column 'Soda' has -99.99",
        [[-0.5, -3.25, 1.5], [-2, -4.5, -0.25]],
        "Farm,Soda,Toys",
    ),
    ("footer.csv", Portfolio, {}, "percent", 1 + np.array(FARM) / 100, "Farm,Soda,Toys"),
    (
        "percent_header.csv",
        Portfolio,
        {"values": "returns"},
        "percent",
        1 + np.array(BONDS) / 100,
        "Bond A (%),Bond B (%)",
    ),
    (
        "late_listing.csv",
        Portfolio,
        PRICES,
        "'BIR' is empty",
        [[1.05, 0.95, 1.1], [0.95, 1.1, 1]],
        "ALD,BIR,CED",
    ),
    (
        "late_listing.csv",
        Portfolio,
        PRICES | {"missing": "hold"},
        "no value before",
        [[1.05, 0.95, 1.1], [0.95, 1.1, 1]],
        "ALD,BIR,CED",
    ),
    ("holiday.csv", Table, {}, "has '.'", [[5.25, 4.5], [5.5, 4.25], [5.25, 4.75]], "SHORT,LONG"),
    (
        "total_column.csv",
        Table,
        {},
        "'Total' is the sum",
        [[3.5, 5.25], [4.5, 2.25], [1.5, 7.25], [5.5, 3.25]],
        "Banner,Video",
    ),
]


@pytest.mark.parametrize(("name", "kind", "options", "cause", "rows", "labels"), REFUSED)
def test_an_export_is_refused_and_its_first_cure_reads_it_rightly(
    name, kind, options, cause, rows, labels
):
    assert cause in refusal(kind, EXPORTS / name, **options)
    data, _ = followed(kind, EXPORTS / name, **options)
    np.testing.assert_allclose(data.rows, rows, rtol=1e-12)
    assert ",".join(data.labels) == labels


@pytest.mark.parametrize(("name", "kind", "options"), [case[:3] for case in REFUSED])
def test_every_cure_that_a_message_offers_leads_to_data(name, kind, options):
    for cure in offers(refusal(kind, EXPORTS / name, **options)):
        assert followed(kind, EXPORTS / name, **options | cure)[0].rounds > 0


def test_one_stock_is_no_table_of_losses_and_a_log_is_no_table_of_arms():
    assert "Portfolio of prices" in refusal(Table, EXPORTS / "one_stock.csv")
    assert "log of one pull a round" in refusal(Table, EXPORTS / "bandit_log.csv")
    assert "long=" in refusal(Portfolio, EXPORTS / "long_prices.csv", columns="price", **PRICES)


def test_a_footer_and_a_row_of_totals_are_set_aside_and_named():
    for options in ({}, {"rows": slice(0, 4)}, {"rows": slice(None, -1)}):
        market = Portfolio(EXPORTS / "footer.csv", "percent", **options)
        np.testing.assert_allclose(market.rows, 1 + np.array(FARM) / 100)
    for options in ({}, {"sort_dates": False}):
        table = Table(EXPORTS / "total_row.csv", values="rewards", **options)
        assert (-table.rows).tolist() == FOUR_DAYS
    assert repr(table).splitlines() == [
        "Table",
        "Read:      4 rounds of rewards, 2024-03-04 to 2024-03-07, from total_row.csv",
        "Played:    columns 'Banner', 'Video', 'Popup'",
        "Set aside: row 6 (the sum of the others); column 'Day' (dates)",
        "Range:     1 (row 2, column 'Popup') to 7 (row 4, column 'Video')",
    ]


@pytest.mark.parametrize(
    "rows",
    [
        ["a,b,c", "3,5,1", "4,2,6", "1,7,2", "5,3,4", "13,17,13"],
        ["a,b,c", "13,17,13", "3,5,1", "4,2,6", "1,7,2", "5,3,4"],
        ["a,b,c", "3,5,1", "4,2,6", "1,7,2", "5,3,4", "13,17,13", "3.25,4.25,3.25"],
        ["Tag,a,b,c", "Mo,3,5,1", "Di,4,2,6", "Mi,1,7,2", "Do,5,3,4", "Summe,13,17,13"],
        ["w,a,b,c", "W 1,3,5,1", "W 2,4,2,6", "W 3,1,7,2", "W 4,5,3,4", "Median,3.5,4,3"],
        ["round,a,b,c", "1,3,5,1", "2,4,2,6", "3,1,7,2", "4,5,3,4", "合計,13,17,13", "Note,,,"],
        ["round,a,b,c", "1,3,5,1", "2,4,2,6", "3,1,7,2", "4,5,3,4", ",13,17,13"],
        ["a,b,c", "3,5,1", "4,2,6", "1,7,2", "5,3,4", "", "Annual", "a,b,c", "9,8,9"],
        ["a,b,c,Σ", "3,5,1,9", "4,2,6,12", "1,7,2,10", "5,3,4,12", "13,17,13,43"],
    ],
)
def test_totals_and_second_tables_are_never_played_in_any_language(rows, tmp_path):
    path = saved(tmp_path, "\n".join(rows))
    assert followed(Table, path)[0].rows.tolist() == FOUR_DAYS
    assert followed(Table, pd.read_csv(path))[0].rows.tolist() == FOUR_DAYS


def walk(*levels, volatility=0.02):
    steps = np.random.default_rng(len(levels)).normal(0, volatility, (len(DAYS), len(levels)))
    names = [f"s{i}" for i in range(len(levels))]
    return pd.DataFrame(levels * np.exp(steps.cumsum(0)), DAYS, names).round(4)


def quotes(seed, names):
    rng = np.random.default_rng(seed)
    close = 50 * np.exp(rng.normal(0, 0.02, len(DAYS)).cumsum())
    opening = np.append(50, close[:-1]) * np.exp(rng.normal(0, 0.005, len(DAYS)))
    high = np.maximum(opening, close) * (1 + 0.01 * rng.random(len(DAYS)))
    low = np.minimum(opening, close) * (1 - 0.01 * rng.random(len(DAYS)))
    volume = np.round(1e6 * np.exp(rng.normal(0, 0.3, len(DAYS))))
    return pd.DataFrame(np.c_[opening, high, low, close, volume], DAYS, names).round(2)


@pytest.mark.parametrize("length", [4, 25, 300])
@pytest.mark.parametrize("seed", range(5))
def test_one_assets_quotes_are_doubted_whatever_their_names(seed, length):
    frame = quotes(seed, ["Otwarcie", "Najwyzszy", "Najnizszy", "Zamkniecie", "Wolumen"])[:length]
    market, _ = followed(Portfolio, frame, **PRICES)
    assert market.labels == ("Zamkniecie",) or (length == 4 and "Wolumen" not in market.labels)
    assert followed(Portfolio, frame.iloc[:, 3:], **PRICES)[0].labels == ("Zamkniecie",)
    if length == 300:
        assert "Wolumen" not in followed(Portfolio, frame.pct_change(), values="returns")[0].labels


def test_a_download_of_several_tickers_reads_alike_in_every_form(tmp_path):
    fields = ["Open", "High", "Low", "Close", "Volume"]
    by_ticker = pd.concat({"ALD": quotes(0, fields), "7203": quotes(1, fields)}, axis=1)
    frame = by_ticker.swaplevel(axis=1).sort_index(axis=1).rename_axis(columns=["Price", "Ticker"])
    frame.to_csv(tmp_path / "wide.csv")
    frame.to_excel(tmp_path / "wide.xlsx")
    frame.to_parquet(tmp_path / "wide.parquet")
    stacked = frame.stack(future_stack=True)
    stacked.reset_index().sample(frac=1, random_state=0).to_csv(tmp_path / "long.csv", index=False)
    expected = Portfolio(frame["Close"].to_numpy(), "prices").rows
    for source in [frame, by_ticker, stacked, stacked.reset_index(), *sorted(tmp_path.iterdir())]:
        market, cures = followed(Portfolio, source, **PRICES)
        order = np.argsort(market.labels)
        assert (cures, sorted(market.labels)) == (1, ["7203", "ALD"]), source
        np.testing.assert_array_equal(market.rows[:, order], expected)


CLEAN = {
    "clicks": (Table, RNG.random((300, 2)) < 0.1, {}),
    "rare clicks": (Table, (RNG.random((300, 30)) < 0.01) * 1, {}),
    "one winner a round": (Table, np.eye(3, dtype=int)[RNG.integers(3, size=300)], {}),
    "ratings": (Table, RNG.integers(1, 6, (300, 2)), {}),
    "counts": (Table, RNG.poisson([0.2, 3, 9], (300, 3)), {}),
    "signs": (Table, RNG.choice([-1, 1], (300, 4)), {}),
    "halves": (Table, RNG.choice([0, 0.5, 1], (300, 3)), {}),
    "sales": (Table, (RNG.random((300, 3)) < 0.05) * RNG.choice([9.99, 99], (300, 3)), {}),
    "heavy tails": (Table, RNG.pareto(1, (300, 5)), {}),
    "a safe arm": (Table, np.c_[np.full(300, 0.5), RNG.integers(2, size=300)], {}),
    "ordered arms": (Table, RNG.normal([0, 5, 5, 10], 1, (300, 4)) + 100, {}),
    "a ladder": (Table, np.tile([0.2, 0.4, 0.6], (300, 1)), {}),
    "yields": (Table, walk(3).to_numpy() + RNG.normal([0, 1, 1, 2], 0.05, (300, 4)), {}),
    "prices from 2 to 40,000": (Portfolio, walk(2, 50, 50.5, 700, 40_000), PRICES),
    "prices in won": (Portfolio, walk(7e4, 2e5, 900).round(), PRICES),
    "a bond and a coin": (
        Portfolio,
        np.c_[walk(100, volatility=1e-4), walk(9, 1, volatility=0.1)],
        PRICES,
    ),
    "cash": (Portfolio, np.c_[np.ones(300), walk(20, 30)], PRICES),
    "rebased": (Portfolio, walk(*[100] * 30), PRICES),
    "returns": (
        Portfolio,
        walk(1, 2, 3).pct_change()[1:].set_axis(DAYS[1:]),
        {"values": "returns"},
    ),
    "forecasts": (
        Forecasts,
        RNG.normal(100, 5, (300, 1)) + RNG.normal(size=(300, 5)),
        {"outcome": 4},
    ),
    "chances": (Forecasts, np.c_[RNG.random((300, 3)), RNG.integers(2, size=300)], {"outcome": 3}),
    "features": (
        Supervised,
        np.c_[RNG.normal(0, [1e-3, 1, 1e5], (300, 3)), RNG.integers(2, size=300)],
        {"labels": 3},
    ),
}


@pytest.mark.parametrize("name", CLEAN)
def test_a_clean_table_raises_no_doubt_at_any_length(name, tmp_path):
    kind, values, options = CLEAN[name]
    frame = pd.DataFrame(values).add_prefix("c")
    for length in (12, 40, len(frame)):
        frame[:length].to_csv(tmp_path / "t.csv", index=False)
        from_file = kind(tmp_path / "t.csv", **options)
        np.testing.assert_array_equal(from_file.rows, kind(frame[:length], **options).rows)
        assert from_file.rounds == length - (options == PRICES)


def test_a_first_row_with_no_change_is_no_round():
    prices = walk(5, 6)
    market = Portfolio(prices.pct_change(), values="returns")
    np.testing.assert_allclose(market.rows, Portfolio(prices, "prices").rows)
    assert market.index[0] == DAYS[1]


def test_holding_a_market_holds_its_price():
    held = Portfolio([[0.1, 0.2], [np.nan, 0.1]], "returns", missing="hold")
    assert held.rows[1].tolist() == [1, 1.1]
    held = Portfolio([[10, 4], [11, np.nan], [22, 6]], "prices", missing="hold")
    np.testing.assert_allclose(held.rows, [[1.1, 1], [2, 1.5]])


def test_a_market_that_is_not_what_it_was_called_gets_the_cure_that_fits(tmp_path):
    rebased = [[1, 1], [1.02, 0.99], [1.05, 0.97]]
    assert followed(Portfolio, rebased)[0].rounds == 2
    assert "returns" not in refusal(Portfolio, [[1.01, 0.99], [0, 1.02], [1, 1]])
    daily = 100 * walk(1, 2, volatility=0.003).pct_change()
    np.testing.assert_allclose(
        followed(Portfolio, daily, values="returns")[0].rows, 1 + daily[1:] / 100
    )
    signed = saved(tmp_path, "a (%),b\n1.5%,-2%\n(0.5%),0\n1%,1%\n")
    for values in ("returns", "percent"):
        assert Portfolio(signed, values).rows[:2].tolist() == [[1.015, 0.98], [0.995, 1]]


def test_a_code_is_found_among_wild_returns_and_a_second_code_after_it():
    returns = pd.DataFrame(RNG.standard_t(4, (900, 3)).clip(-8, 9) * 8, columns=[*"abc"]).round(2)
    coded = returns.copy()
    coded.iloc[:50, 1] = -99.99
    coded.iloc[60, 2] = -999
    market, _ = followed(Portfolio, coded, values="percent")
    np.testing.assert_allclose(market.rows, 1 + returns.drop([*range(50), 60]) / 100)


def test_rows_and_skip_rows_apply_to_frames_and_arrays():
    frame = pd.DataFrame(FOUR_DAYS, columns=[*"abc"])
    for source in (frame, FOUR_DAYS):
        assert Table(source, skip_rows=1, rows=slice(1, 3)).rows.tolist() == FOUR_DAYS[2:]
        assert Forecasts(source, [9, 8, 7, 6], rows=range(1, 3)).outcomes.tolist() == [8, 7]
    assert "no rows of data in rows=" in refusal(Table, frame, rows=slice(9, 12))
    assert "must be a slice" in refusal(Table, frame, rows=3)


def test_a_long_table_may_hold_the_outcome_beside_its_values_or_among_them():
    beside = pd.DataFrame(
        {
            "t": [2, 1, 1, 2, 3],
            "who": [*"bbaaa"],
            "says": [4.0, 2, 1, 3, 5],
            "y": [7, 6, 6, 7, None],
        }
    )
    data = Forecasts(beside, "y", long=("t", "who", "says"), missing="asleep")
    assert (data.labels, data.rows.tolist(), data.outcomes.tolist()) == (
        ("b", "a"),
        [[2, 1], [4, 3]],
        [6, 7],
    )
    np.testing.assert_array_equal(data.pending, [[np.nan, 5]])
    among = Forecasts(beside[:4], "a", long=("t", "who", "says"))
    assert (among.rows.tolist(), among.outcomes.tolist()) == ([[2], [4]], [1, 3])
    assert "another outcome" in refusal(
        Forecasts, beside.assign(y=range(5)), outcome="y", long=(0, 1, 2)
    )
    assert "second time" in refusal(Table, beside.assign(t=1), long=(0, 1, 2))


def test_a_long_table_with_no_dates_and_a_year_beside_a_month_are_doubted():
    table = RNG.random((5, 3))
    long = pd.DataFrame({"Runde": np.repeat(range(5), 3), "Arm": [0, 1, 2] * 5, "x": table.ravel()})
    np.testing.assert_array_equal(followed(Table, long)[0].rows, table)
    assert "ignore=['Runde', 'Arm']" in refusal(Table, long)


def test_a_gap_in_the_outcomes_loses_its_round_unless_it_comes_last():
    frame = pd.DataFrame(
        {"a": [1.0, 2.5, 3, 4, 5], "b": [2, 3, 4, 5, 7], "y": [1, None, 3, None, None]}
    )
    data, cures = followed(Forecasts, frame, outcome="y")
    assert (cures, data.rows.tolist(), data.pending.tolist()) == (
        1,
        [[1, 2], [3, 4]],
        [[4, 5], [5, 7]],
    )


def test_a_column_that_is_no_forecast_is_doubted():
    frame = walk(5e4, 5e4, 5e4).assign(temperature=RNG.normal(12, 5, 300))
    assert followed(Forecasts, frame, outcome="s0")[0].labels == ("s1", "s2")


def workbook(tmp_path, rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_a_typed_cell_has_no_locale(tmp_path):
    rows = [[1.234, "2,5"], [3.456, 1.111]]
    for source in (workbook(tmp_path, rows), pd.DataFrame(rows)):
        assert Table(source).rows.tolist() == [[1.234, 2.5], [3.456, 1.111]]


def test_a_formula_with_no_result_cannot_vanish(tmp_path):
    path = workbook(tmp_path, [["a", "b"], [1, 2], ["=A2*2", "=B2*2"], [5, 3]])
    assert "row 3, column 'a' has '=A2*2', a formula" in refusal(Table, path, missing="drop")
    path = workbook(tmp_path, [["a", "b", "c"], [1, 2, "=A2+B2"], [5, 3, "=A3+B3"]])
    assert followed(Table, path)[0].rows.tolist() == [[1, 2], [5, 3]]


def test_a_cell_that_a_workbook_shows_in_percent_is_not_divided_twice(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path, [["a"], [0.0123], [-0.07]]))
    for place in ("A2", "A3"):
        book.active[place].number_format = "0.00%"
    book.save(tmp_path / "t.xlsx")
    assert Table(tmp_path / "t.xlsx").rows.tolist() == [[0.0123], [-0.07]]
    np.testing.assert_allclose(Portfolio(tmp_path / "t.xlsx", "percent").rows, [[1.0123], [0.93]])


def test_durations_are_not_dates_and_brackets_are_a_minus(tmp_path):
    path = saved(tmp_path, "date,bus,car\n2024-01-01,31:05,(3.5)\n2024-01-02,32:10,2\n")
    assert "column 'bus' has '31:05'" in refusal(Table, path)
    assert Table(path, ignore="bus").rows.tolist() == [[-3.5], [2]]
    frame = pd.DataFrame({"car": [3.5, 2], "bus": pd.to_timedelta([1, 2], "min")})
    assert "column 'bus'" in refusal(Table, frame)


def test_other_formats_are_named_with_their_loader(tmp_path):
    assert "load_svmlight_file" in refusal(Supervised, EXPORTS / "libsvm.txt", labels=0)
    savemat(tmp_path / "t.mat", {"data": np.ones((3, 2))})
    assert "scipy.io.loadmat" in refusal(Table, tmp_path / "t.mat")
    assert "old Excel" in refusal(Table, saved(tmp_path, "", "t.xls"))


def test_a_stray_cell_or_a_long_note_takes_little_memory(tmp_path):
    note = '"' + "," * 1000 + '"'
    lines = [f"0.{t % 7},0.{t % 3},{note if t == 5 else ''}" for t in range(20_000)]
    sources = (
        saved(tmp_path, "\n".join(["a,b,notes", *lines])),
        workbook(tmp_path, FOUR_DAYS, Z9999=" "),
    )
    for source, shape in zip(sources, [(20_000, 2), (4, 3)], strict=True):
        Table(source)  # so that imports are not counted
        tracemalloc.start()
        assert Table(source).rows.shape == shape
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 5e6


def test_a_table_past_the_limit_is_refused_in_every_format(tmp_path, monkeypatch):
    frame = pd.DataFrame(RNG.random((300, 4))).add_prefix("c")
    frame.to_csv(tmp_path / "t.csv.gz", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    np.save(tmp_path / "t.npy", frame)
    monkeypatch.setattr(reading, "MAX_CELLS", 1000)
    for path in tmp_path.iterdir():
        assert "limit of 1,000 cells" in refusal(Table, path)


LATE = {
    "nothing": lambda line: line,
    "a gap": lambda line: line.replace("7,", "NA,", 1),
    "a fraction": lambda line: line.replace("7,", "7.25,", 1),
    "a percent": lambda line: line.replace("7,", "7%,", 1),
    "a word": lambda line: line.replace("7,", "oops,", 1),
    "an empty line": lambda line: "\n" + line,
    "an empty row": lambda line: ",,,\n" + line,
    "a row of gaps": lambda line: line.split(",")[0] + ",,,",
    "a short row": lambda line: line.rpartition(",")[0],
    "a long row": lambda line: line + ",5",
    "a note of two lines": lambda line: line + '"one\ntwo"',
    "an open quote": lambda line: line + '"one',
    "spaces": lambda line: line.replace(",", " , "),
}


@pytest.mark.parametrize("first", ["{t}", "{day}"])
@pytest.mark.parametrize("change", LATE)
def test_the_quick_reader_agrees_with_the_careful_one(change, first, tmp_path, monkeypatch):
    lines = [f"{first.format(t=t, day=day.date())},7,0.{t % 9}5," for t, day in enumerate(DAYS)]
    lines[270] = LATE[change](lines[270])
    path = saved(tmp_path, "\n".join(["Title", "", ",a,b,notes", *lines]))

    def outcome():
        try:
            table = Table(path, missing="hold")
        except ValueError as error:
            return str(error)
        return table.rows.tolist(), repr(table)

    quick = outcome()
    monkeypatch.setattr(text, "typings", lambda *_: [])
    assert quick == outcome()
    assert isinstance(quick, str) == (change in ("a word", "a long row", "an open quote"))


def test_a_column_with_no_name_never_shifts_the_others(tmp_path):
    rows = [["week", "ann", "sold", None], ["2024-01-01", 21, 24, 9], ["2024-01-08", 28, 27, 8]]
    lines = "\n".join(",".join(str(cell or "") for cell in row) for row in rows)
    for source in (saved(tmp_path, lines), workbook(tmp_path, rows)):
        data, _ = followed(Forecasts, source, outcome="sold")
        assert (data.labels, data.outcomes.tolist()) == (("ann",), [24, 27])


@pytest.mark.parametrize("length", [4, 300])
@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("日期", lambda day: f"{day.year}年{day.month:02}月{day.day:02}日"),
        ("날짜", lambda day: f"{day:%Y. %m. %d.}"),
        ("when", lambda day: f"{day:%d%b%Y}".upper()),
        ("Datum", lambda day: f"{day:%Y%m%d}"),
        ("unix", lambda day: int(day.timestamp())),
        ("timestamp", lambda day: day.timestamp() + 0.5),
        ("week", lambda day: f"Week {(day - DAYS[0]).days}"),
    ],
)
def test_newest_first_is_never_played_backwards_however_it_is_dated(name, spell, length, tmp_path):
    prices = walk(5, 60)[:length].rename(columns={"s1": "Index"})
    frame = prices.set_axis(pd.Index(map(spell, prices.index), name=name))[::-1]
    frame.to_csv(tmp_path / "t.csv")
    expected = Portfolio(prices, "prices").rows
    for source, more in [
        (frame, {}),
        (tmp_path / "t.csv", {}),
        (tmp_path / "t.csv", {"ignore": [0]}),
    ]:
        np.testing.assert_array_equal(
            followed(Portfolio, source, **PRICES, **more)[0].rows, expected
        )


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("Mes,a\nene-24,1\nfeb-24,5\nmar-24,2\nabr-24,4\n", [[1], [5], [2], [4]]),
        ("round,0.01,0.1\n0,3,6\n1,4,2\n", [[3, 6], [4, 2]]),
        (",0.01,0.1\n0,3,6\n1,4,2\n", [[3, 6], [4, 2]]),
        ("Year,Month,a,b\n2023,11,3,6\n2023,12,4,2\n2024,1,5,5\n", [[3, 6], [4, 2], [5, 5]]),
        ("Date,a,b\n,7,8\n20240101,3,6\n20240102,4,2\n", [[3, 6], [4, 2]]),
        (
            "id,date,p\n14,20240101,3\n14,20240102,4\n93,20240101,6\n93,20240102,2\n",
            [[3, 6], [4, 2]],
        ),
    ],
)
def test_other_shapes_end_at_the_right_numbers(content, rows, tmp_path):
    assert followed(Table, saved(tmp_path, content))[0].rows.tolist() == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a\tb\n2\t995\n3\t1.025\n", "two ways"),
        ("a,b\n12%,67%\n61%,38%\n98%,68.6\n", "among cells in percent"),
        ("Fund,2024-01-02,2024-01-03,2024-01-04\nAlder,1,2,4\nBirch,3,2,1\n", "run across"),
        ("arm,reward,regret\n" + "A,1,0.5\nB,0,0.25\n" * 4, "log of one pull"),
    ],
)
def test_other_shapes_are_refused_with_their_cause(content, cause, tmp_path):
    assert cause in refusal(Table, saved(tmp_path, content))


def test_a_stacked_series_and_a_ticker_that_is_a_number_can_be_named():
    frame = pd.DataFrame(np.array(FOUR_DAYS), DAYS[:4].rename(None), ["7203", "6758", "9984"])
    assert followed(Table, frame.stack())[0].rows.tolist() == FOUR_DAYS
    assert Forecasts(frame, 7203, columns=[9984]).outcomes.tolist() == [3, 4, 1, 5]
    assert "Code them as 0 and 1" in refusal(Supervised, frame.assign(y="yes"), labels="y")
