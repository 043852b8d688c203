"""Reading logs: every layout and format gives the same cells, and bad data names its row."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
import real_logs

import adaptive_bias as ab

DAILY = """day,variant,users,conversions
2019-06-28,control,100,10
2019-06-28,058875,100,14
2019-06-29,control,60,5
2019-06-29,058875,140,20
2019-06-30,058875,200,31
"""
MEANS = "arm,n,mean,sd\nA,40,1.25,0.5\nB,60,1.75,0.25\n"


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "log.csv").write_bytes(text.encode())
        return ab.read_log(tmp_path / "log.csv", **options)

    return read


def cells(log):
    return [log.labels, *(list(column) for column in (log.step, log.arm, log.count, log.total))]


EXPECTED = [
    ("control", "058875"),
    [0, 0, 1, 1, 2],
    [0, 1, 0, 1, 1],
    [100, 100, 60, 140, 200],
    [10, 14, 5, 20, 31],
]


def header_and_rows(text, header=str, rows=list):
    first, *rest = text.splitlines()
    return "\n".join([header(first), *rows(rest)]) + "\n"


SAVED = {
    "clean": str,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "a BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "capitals": lambda text: header_and_rows(text, header=str.upper),
    "blank rows": lambda text: text.replace("\n", "\n\n"),
    "rows of spaces": lambda text: text.replace("\n", "\n  \n"),
    "a title": lambda text: "Export of the spring test\n\n" + text,
    "newest first": lambda text: header_and_rows(text, rows=reversed),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it(read, how):
    assert cells(read(SAVED[how](DAILY))) == EXPECTED
    log = read(SAVED[how](MEANS))
    assert (log.means.tolist(), log.variances.tolist()) == ([1.25, 1.75], [0.25, 0.0625])


@pytest.mark.parametrize(
    "text",
    [
        DAILY.replace("2019-06-28", "6/28/2019")
        .replace("2019-06-29", "06/29/2019")
        .replace("2019-06-30", "06/30/2019"),
        DAILY.replace(",100,", ",100.0,"),
        "batch,arm,cumulative_trials,cumulative_successes\n"
        "1,control,100,10\n1,058875,100,14\n2,control,160,15\n2,058875,240,34\n"
        "3,control,160,15\n3,058875,440,65\n",
    ],
    ids=["dates", "floats", "cumulative"],
)
def test_other_spellings_of_the_same_counts(read, text):
    assert cells(read(text)) == EXPECTED


def test_arms_side_by_side(read):
    text = "day,control_users,control_conversions,treatment_users,treatment_conversions\n"
    log = read(text + "1,100,10,100,14\n2,160,15,240,34\n3,160,15,440,65\n", cumulative=True)
    assert cells(log) == [("control", "treatment"), *EXPECTED[1:]]


SIDES = "u0,w0,u1,w1,s0,s1\n100,10,100,14,1,1\n60,5,140,20,1,1\n"
USERS, WINS = {"a": "u0", "b": "u1"}, {"a": "w0", "b": "w1"}
SPREADS = {"a": "s0", "b": "s1"}


def test_arms_side_by_side_under_names_of_the_users_own(read):
    log = read(SIDES, count=USERS, successes=WINS, cumulative=False)
    assert cells(log) == [("a", "b"), *(column[:4] for column in EXPECTED[1:])]
    assert any("oldest first" in note for note in log.notes)


@pytest.mark.parametrize(
    ("batches", "steps"),
    [(["wave 10", "wave 9", "wave 2"], [3, 2, 1]), (["pilot", "main", "extra"], [1, 2, 3])],
    ids=["by their numbers", "as they appear"],
)
def test_batches_with_names_are_put_in_order(read, batches, steps):
    rows = [f"{batch},a,10,{wins}" for wins, batch in enumerate(batches, 1)]
    log = read("\n".join(["batch,arm,n,successes", *rows]), cumulative=False)
    assert log.total.tolist() == steps


def test_pulls_are_put_in_order_or_else_doubted(read):
    log = read("t,arm,reward\n2,a,0.2\n3,b,0.3\n1,a,0.1\n")
    assert log.total.tolist() == [0.1, 0.2, 0.3]
    grouped = read("arm,reward\n" + "a,1\na,0\n" * 6 + "b,1\nb,0\n" * 6)
    assert any("grouped by arm" in note for note in grouped.notes)


def test_counts_that_never_fall_are_running_totals(read):
    rows = [f"{day},{arm},{100 * day},{10 * day}" for day in (1, 2, 3) for arm in "ab"]
    log = read("\n".join(["day,arm,n,successes", *rows]))
    assert log.count.tolist() == [100] * 6
    assert any("never fall" in note for note in log.notes)


def test_sheets(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "log.xlsx"
    for page, n in ((book.active, 10), (book.create_sheet("later"), 20)):
        for row in (["arm", "n", "successes"], ["a", n, 1], ["b", n, 2]):
            page.append(row)
    book.save(path)
    assert "first of 2 sheets" in ab.read_log(path).notes[0]
    assert ab.read_log(path, sheet="later").pulls.tolist() == [20, 20]
    with pytest.raises(ab.InputError, match="Did you mean 'later'"):
        ab.read_log(path, sheet="latre")


def test_what_is_not_a_log(tmp_path):
    (tmp_path / "log.ods").touch()
    for source, message in [
        ([1, 2], "Give a file's path"),
        (tmp_path, "is not a file"),
        (tmp_path / "log.ods", "Save it as CSV"),
    ]:
        with pytest.raises(ab.InputError, match=message):
            ab.read_log(source)


@pytest.mark.parametrize(
    ("rows", "by", "message"),
    [
        ("x,a,10,1\n", 3, "Give a column's name"),
        ("x,a,10,1\n,b,10,1\n", "site", "Row 3.*'site' is empty"),
        ("x,a,10,1\ny,a,10,11\n", "site", "Where 'site' is 'y'.*11"),
        (",a,,\n", "site", "No row has a value in 'site'"),
    ],
)
def test_a_fault_among_several_logs(tmp_path, rows, by, message):
    (tmp_path / "log.csv").write_text("site,arm,n,successes\n" + rows)
    with pytest.raises(ab.InputError, match=message):
        ab.read_logs(tmp_path / "log.csv", by)


def test_other_formats(tmp_path):
    header, *rows = (line.split(",") for line in DAILY.splitlines())
    rows = [[day, arm, int(users), int(wins)] for day, arm, users, wins in rows]
    frame, book = pd.DataFrame(rows, columns=header), openpyxl.Workbook()
    frame.to_parquet(tmp_path / "log.parquet")
    for row in (["A title"], header, *rows):
        book.active.append(row)
    book.save(tmp_path / "log.xlsx")
    polar = pl.DataFrame(rows, schema=header, orient="row")
    for source in (frame, polar, tmp_path / "log.parquet", tmp_path / "log.xlsx"):
        assert cells(ab.read_log(source)) == EXPECTED


def test_one_row_per_pull_with_words_and_a_missing_reward(read):
    log = read("t,variant,converted\n4,b,no\n3,a,\n2,b,TRUE\n1,a,yes\n")
    assert cells(log) == [("a", "b"), [0, 1, 2], [0, 1, 1], [1, 1, 1], [1, 1, 0]]
    assert log.missing.tolist() == [1, 0]
    assert log.is_binary
    assert any("missing" in note for note in log.notes)


def test_several_experiments_are_not_pooled_silently(read, tmp_path):
    text = "experiment,arm,n,successes\nx'; --,a,10,1\nx'; --,b,10,2\ny,a,20,3\ny,b,20,4\n"
    with pytest.raises(ab.InputError, match="several experiments"):
        read(text)
    assert read(text, where={"experiment": "x'; --"}).totals.tolist() == [1, 2]
    assert ab.read_logs(tmp_path / "log.csv", by="experiment")["y"].totals.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (DAILY.replace("60,5", "60,61"), {}, "Row 4.*61"),
        (DAILY.replace("60,5", "sixty,5"), {}, "Row 4.*sixty"),
        (DAILY, {"cumulative": True}, "Row 4.*falls from 100 to 60"),
        (DAILY + "2019-06-30,058875,1,1\n", {}, "Row 7.*second row"),
        (DAILY, {"arm": "varient"}, "Did you mean 'variant'"),
        ("day,arm,n,successes\n01/02/2024,a,5,1\n02/01/2024,a,3,1\n", {}, "day_first"),
        (DAILY.replace("control", "Control", 1), {}, "one arm or two"),
        ("a,b\n1,2\n", {}, "arm="),
        ("", {}, "no header"),
        (DAILY, {"arms": "variant"}, "Did you mean 'arm'"),
        (DAILY, {"bounds": (1, 0)}, "least reward, then a greater"),
        (DAILY, {"where": "day"}, "Give {column: value}"),
        (DAILY, {"where": {"day": "2019-06-2"}}, "Did you mean '2019-06-2"),
        (DAILY, {"where": {"day": True}}, "no row has True"),
        (DAILY, {"sheet": "one"}, "not an xlsx workbook"),
        (DAILY, {"encoding": "klingon"}, "Give one such as 'cp1252'"),
        (DAILY, {"successes": "conversions", "mean": "day"}, "Give only one"),
        (DAILY, {"reward": "conversions", "count": "users"}, "one row per pull"),
        (DAILY + "2019-06-30,a,1,1,1\n", {}, "Row 7.*one value for each column"),
        (DAILY.replace("users", "cumulative_users"), {}, "Only one of .* cumulative"),
        ("arm,arm,n,successes\na,a,5,1\n", {}, "2 columns are called 'arm'"),
        ("arm,wins\na,5\n", {"successes": "wins"}, "count="),
        ("arm,score\na,2.5\nb,3.5\n", {}, "looks like a summary"),
        (SIDES, {"count": USERS, "successes": "w0"}, "a column for each arm here too"),
        (SIDES, {"count": USERS, "successes": {"a": "w0"}}, "Arm 'b' has count. Give every"),
        (SIDES, {"count": USERS, "mean": WINS, "sd": SPREADS, "se": SPREADS}, "two of sd"),
        (SIDES, {"count": USERS, "successes": WINS, "arm": "s0"}, "remove arm="),
    ],
)
def test_bad_data_names_its_cause(read, text, options, message):
    with pytest.raises(ab.InputError, match=message):
        read(text, **options)


@pytest.mark.parametrize("mean", ["5e-324", "-5e-324"])
@pytest.mark.parametrize("estimator", [None, "Raw"])
def test_a_control_whose_mean_is_all_but_zero_has_no_relative_lift(read, mean, estimator):
    analysis = ab.analyze(read(MEANS.replace("1.25", mean)), control="A", estimator=estimator)
    assert analysis.lift.raw[1] == 1.75
    assert analysis.relative_lift is None


@real_logs.needed
def test_adjusting_real_captions_closes_half_the_gap_to_an_independent_sample():
    one, other = (
        ab.analyze(ab.read_log(real_logs.FOLDER / f"caption_519_{name}.csv"))
        for name in ("lilucb", "roundrobin")
    )
    raw_gap = adjusted_gap = 0
    for own, fresh in ((one, other), (other, one)):
        top = np.argsort(-own.raw, kind="stable")[:10]
        elsewhere = np.mean([fresh.raw[fresh.labels.index(own.labels[arm])] for arm in top])
        raw_gap += abs(own.raw[top].mean() - elsewhere)
        adjusted_gap += abs(own.adjusted[top].mean() - elsewhere)
    assert adjusted_gap < raw_gap / 2
