"""Daily counts as people keep them in a spreadsheet: each form gives the same log, or an error."""

import csv
import subprocess
import sys

import openpyxl
import pytest

import adaptive_bias as ab

DAYS = ["2026-03-02", "2026-03-03", "2026-03-04"]
ARMS = ["Control", "One click"]
COUNTS = [[(1500, 60), (1400, 70)], [(300, 11), (900, 45)], [(40, 2), (2100, 99)]]
SUMS = [(1840, 73), (4400, 214)]
ALL = [6240, 287]

TITLE = [["Checkout test – März"], []]
LONG = [
    ["Date", "Variant", "Unique visitors", "Orders"],
    *([DAYS[d], ARMS[k], *COUNTS[d][k]] for d in range(3) for k in range(2)),
]
NAMES = ["Visitors", "Conversions", "Conv. rate"]
WIDE_HEAD = ["Date", *(f"{arm} {name}" for arm in ARMS for name in NAMES)]


def side_by_side(first, pairs):
    return [first, *(cell for n, s in pairs for cell in (n, s, f"{s / n:.1%}"))]


def both(pairs):
    return [sum(each) for each in zip(*pairs, strict=True)]


WIDE = [side_by_side(day, pairs) for day, pairs in zip(DAYS, COUNTS, strict=True)]
SHEETS = {
    "a total and a footnote": [*TITLE, *LONG, ["Total", None, *ALL], [], ["Source: dashboard"]],
    "an unnamed total": [*LONG, [None, None, *ALL]],
    "a total on top": [LONG[0], ["Grand Total", None, *ALL], *LONG[1:]],
    "a total for each arm": [*LONG, *(["Total", ARMS[k], *SUMS[k]] for k in range(2))],
    "a total for each day": [*LONG, *([DAYS[d], "All", *both(COUNTS[d])] for d in range(3))],
    "a pivot table": [
        LONG[0],
        *(
            row
            for day, pairs in zip(DAYS, COUNTS, strict=True)
            for row in (
                [day, ARMS[0], *pairs[0]],
                [None, ARMS[1], *pairs[1]],
                [f"{day} Total", None, *both(pairs)],
            )
        ),
        ["Grand Total", None, *ALL],
    ],
    "wide": [*TITLE, WIDE_HEAD, *WIDE, side_by_side("Total", SUMS), ["As of Friday"]],
    "wide, with days that are only labels": [
        ["Weekday", *WIDE_HEAD[1:]],
        *WIDE,
        side_by_side("Total", SUMS),
    ],
    "wide, with columns for all arms": [
        [*WIDE_HEAD, "All visitors", "All conversions"],
        *([*row, *both(pairs)] for row, pairs in zip(WIDE, COUNTS, strict=True)),
    ],
    "wide, with columns of sums": [
        [*WIDE_HEAD, "Total visitors", "Total conversions"],
        *([*row, *both(pairs)] for row, pairs in zip(WIDE, COUNTS, strict=True)),
    ],
    "two rows of header": [
        *TITLE,
        [None, ARMS[0], None, None, ARMS[1]],
        ["Date", *NAMES * 2],
        *WIDE,
    ],
    "the date's name in the upper row": [
        ["Date", ARMS[0], None, None, ARMS[1]],
        [None, *NAMES * 2],
        *reversed(WIDE),
    ],
}


@pytest.fixture(params=["xlsx", "cp1252", "utf-16"])
def read(request, tmp_path):
    def read(rows):
        path = tmp_path / ("log.xlsx" if request.param == "xlsx" else "log.csv")
        if request.param == "xlsx":
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            book.save(path)
            return ab.read_log(path)
        width = max(map(len, rows))
        with path.open("w", encoding=request.param, newline="") as file:
            for row in rows:
                cells = [f"{cell:,}" if isinstance(cell, int) else cell for cell in row]
                csv.writer(file).writerow(cells + [None] * (width - len(row)))
        return ab.read_log(path, encoding=request.param)

    return read


@pytest.mark.parametrize("form", SHEETS)
def test_every_form_gives_the_same_log(read, form):
    log = read(SHEETS[form])
    assert list(log.labels) == ARMS
    assert list(zip(log.count, log.total, strict=True)) == [pair for day in COUNTS for pair in day]
    assert log.batch_sizes == [2900, 1200, 2140]


def test_what_was_skipped_is_noted(read):
    assert "Skipped 4 row(s) of totals" in " ".join(read(SHEETS["a pivot table"]).notes)
    assert "'Total visitors'" in " ".join(read(SHEETS["wide, with columns of sums"]).notes)
    assert "1 row(s) with no count, below" in " ".join(read(SHEETS["wide"]).notes)


def test_a_row_for_all_variants_is_a_sum_only_if_it_adds_up(read):
    rows = [["variant", "users", "conversions"], ["A", 25, 2], ["B", 30, 4]]
    assert read([*rows, ["All variants", 55, 6]]).labels == ("A", "B")
    assert read([*rows, ["All inclusive", 55, 7]]).labels == ("A", "All inclusive", "B")


def test_a_total_below_single_pulls_is_refused(read):
    rows = [["variant", "reward"], *[["A", 1], ["B", 0]] * 3, ["Total", 3]]
    with pytest.raises(ab.InputError, match="Row 8: it is called a total"):
        read(rows)


def test_the_upper_row_of_a_header_may_stop_at_its_last_label(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(",A,,B\nday,users,orders,users,orders\n1,10,1,20,2\n2,10,3,20,4\n", "utf-8")
    assert ab.read_log(path).pulls.tolist() == [20, 40]


def test_an_arm_that_is_named_like_a_sum_is_kept(read):
    head = ["variant", "users", "conversions"]
    assert read([head, ["All", 50, 5], ["Some", 50, 5]]).labels == ("All", "Some")
    log = read([head, ["A", 25, 2], ["B", 25, 2], ["Total redesign", 50, 9]])
    assert log.labels == ("A", "B", "Total redesign")
    assert "Took 'Total redesign' for an arm" in " ".join(log.notes)


MEANS = ["arm", "n", "mean"]


@pytest.mark.parametrize(
    "rows",
    [
        [MEANS, ["Partial knee", 50, 3.1], ["Total knee", 50, 4.2], ["Physio", 50, 2.4]],
        [MEANS, ["Partial knee", 50, 3.1], ["Physio", 50, 2.4], ["Total knee", 100, 4.2]],
        [MEANS, ["Partial knee", 50, 3.1], ["Total knee", 50, 3.1], ["Physio", 50, 2.4]],
    ],
)
def test_an_arm_is_kept_though_a_fixed_allocation_makes_its_count_add_up(read, rows):
    assert read(rows).labels == ("Partial knee", "Physio", "Total knee")


@pytest.mark.parametrize("last", [["All", 200, 3.99], ["All", 200, None], ["Total", 200, 7.41]])
def test_a_total_of_means_is_skipped(read, last):
    assert read([MEANS, ["A", 50, 3.14], ["B", 150, 4.27], last]).labels == ("A", "B")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*LONG, ["Total", None, 6240, 288]], "Row 8: it is called a total, but"),
        ([*LONG[:-1], [DAYS[2], "Total", *ALL]], "Row 7: it is called a total, but"),
        ([*LONG[:-1], [None, *LONG[-1][1:]]], "Row 7: 'Date' is empty"),
        ([*LONG, [DAYS[2], None, 10, 1]], "Row 8: 'Variant' is empty"),
        ([MEANS, ["Partial", 50, 3.1], ["Total", 50, 4.2]], "Row 3: .* If it is an arm, rename"),
        ([["day", *MEANS], [1, "A", 50, 3.1], [2, None, 50, 4.2]], "Row 3: 'arm' is empty"),
        (
            [[*WIDE_HEAD, "All visitors", "All conversions"], [*WIDE[0], 1450, 80]],
            "Row 2: 'All visitors' is .* not the sum over the arms",
        ),
        # Centred labels do not show where an arm's columns start.
        ([[None, None, ARMS[0], None, None, ARMS[1]], ["Date", *NAMES * 2], *WIDE], "the arms"),
    ],
)
def test_a_doubtful_sheet_is_refused(read, rows, message):
    with pytest.raises(ab.InputError, match=message):
        read(rows)


IN_A_NOTEBOOK = """
import sys, types
shell = types.SimpleNamespace(config={"IPKernelApp": {}})
sys.modules["IPython"] = types.ModuleType("IPython")
sys.modules["IPython"].get_ipython = lambda: shell
sys.modules["ipywidgets"] = None
import adaptive_bias as ab
assert ab.read_log(sys.argv[1]).pulls.tolist() == [10, 20]
"""


def test_a_log_is_read_in_a_notebook_without_widgets(tmp_path):
    (tmp_path / "log.csv").write_text("arm,n,successes\nA,10,1\nB,20,2\n")
    subprocess.run([sys.executable, "-c", IN_A_NOTEBOOK, tmp_path / "log.csv"], check=True)
