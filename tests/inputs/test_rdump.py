import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal

from harness.errors import InputError
from harness.inputs.rdump import parse_dump

NA, INF = np.nan, np.inf
SEEDED = settings(max_examples=150, derandomize=True, database=None, deadline=None)
WINBUGS = "list(N = 2, Y = structure(.Data = c(1, 2, 3,\n 4, 5, 6), .Dim = c(2, 3)))"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("5L", 5),
        ("-1.5e-3;", -0.0015),
        ("0x1.8p+1", 3),
        ("-2:1", [-2, -1, 0, 1]),
        ("3:1", [3, 2, 1]),
        ("c(1, 4:5, c(7), # note\n 1e+05L, .5)", [1, 4, 5, 7, 1e5, 0.5]),
        ("c(NA, NA_real_, NA_integer_, NaN, Inf, -Inf, NA)", [NA, NA, NA, NA, INF, -INF, NA]),
        ("c(TRUE, FALSE, T, F, TRUE)", [1, 0, 1, 0, 1]),
        ('c(a = 1, `b c` = NA, "T" = 3)', [1, NA, 3]),
        ("integer(0)", []),
        ("structure(c(1, 2, 3, 4, 5, 6), .Dim = as.integer(c(3, 2)))", [[1, 4], [2, 5], [3, 6]]),
        ("structure(.Data = 1:4, .Dim = c(2, 2))", [[1, 3], [2, 4]]),
        ('structure(1:6, dim = 2:3, dimnames = list(c("a", "b)\\""), NULL))', [[1, 3, 5], [2, 4, 6]]),
        ('structure(c(2L, 1L, NA), .Label = c("a", "z"), class = "factor")', [2, 1, NA]),
    ],
)
def test_values(text, expected):
    assert_array_equal(parse_dump(f"x <-\n{text}", "d.R")["x"], np.array(expected, dtype=float), strict=True)


@pytest.mark.parametrize(
    "text",
    [
        '"a" <- 1\n`b.c` <- 2\n".RNG.name" <- "base::Wichmann-Hill"\n`.RNG.state` <- c(1L, 2L)\nnothing <- NULL',
        "a = 1; 'b.c' = 2",
        "list(a = 1, b.c = 2)",
        'data <- list(a = 1, b.c = 2, .RNG.name = "base::Super-Duper")',
        'structure(list(1, 2), .Names = c("a", "b.c"))',
    ],
)
def test_layouts(text):
    assert parse_dump(text, "d.R") == {"a": 1, "b.c": 2}


def test_a_winbugs_matrix_needs_its_order_and_a_dput_matrix_does_not():
    with pytest.raises(InputError, match=r"d.R:1:17: .*order=rows"):
        parse_dump(WINBUGS, "d.R")
    assert parse_dump(WINBUGS, "d.R", "rows")["Y"].tolist() == [[1, 2, 3], [4, 5, 6]]
    assert parse_dump(WINBUGS, "d.R", "columns")["Y"].tolist() == [[1, 3, 5], [2, 4, 6]]
    assert parse_dump(WINBUGS.replace(".Data = ", ""), "d.R")["Y"].tolist() == [[1, 3, 5], [2, 4, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x <- c(1,\n 2 3)", "d.R:2:4: expected `,` or `)` but found '3'"),
        ("x <- c(1,,2)", "expected a number"),
        ("x <- c(1, 2", "the end of the file"),
        ("x <- 1/3", "expected `name <- value`"),
        ("x,y\n1,2", "data is an R dump"),
        ("x <- rnorm(3)", "`rnorm(...)` is R code, which is never run"),
        ('x <- c("a", NA)', "`x` holds text"),
        ("x <- 1\nx <- 2", "`x` is given twice"),
        ("n <- 1\nx <- list(a = 1)", "`x` is a list or a data frame"),
        ("list(list(a = 1), list(a = 2))", "each chain's inits their own file"),
        ("x <- structure(1:5, dim = 2:3)", "2 x 3 do not fit the 5 values"),
        ("x <- structure(1:6, 2:3)", "need names"),
        ("x <- structure(1:6, dim = c(-2, -3))", "whole number"),
        ("x <- 1:1e12", "limit"),
        ("x <- 1:NA", "finite"),
        ("x <- " + "c(" * 5000, "nested more than"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals(text, message):
    with pytest.raises(InputError) as caught:
        parse_dump(text, "d.R")
    assert message in str(caught.value)


def test_a_vector_longer_than_one_bulk_read():
    assert_array_equal(parse_dump(f"x <- c{tuple(range(50_000))}", "d.R")["x"], np.arange(50_000))


@SEEDED
@given(arrays(float, array_shapes(max_dims=4, max_side=3)))
def test_any_array_comes_back(array):
    cells = ", ".join(map(repr, array.ravel("F").tolist())).replace("nan", "NA").replace("inf", "Inf")
    text = f"x <- structure(c({cells}), .Dim = c({', '.join(map(str, array.shape))}))"
    assert_array_equal(parse_dump(text, "d.R")["x"], array, strict=True)


@SEEDED
@given(st.integers(0, len(WINBUGS)), st.integers(0, 8), st.text('c(),=:-."`#0123eLNA \n', max_size=5))
def test_damaged_text_is_data_or_a_clean_error(start, length, insert):
    try:
        data = parse_dump(WINBUGS[:start] + insert + WINBUGS[start + length :], "d.R", "rows")
    except InputError as error:
        assert str(error).startswith("d.R:")
    else:
        assert all(array.dtype == float for array in data.values())
