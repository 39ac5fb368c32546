import pytest

from birdplay.players.users.scripted.formulas import plain


@pytest.mark.parametrize(
    ("latex", "expected"),
    [
        (
            r"$\frac{\text{Hz}}{\text{MHz} \times 1{,}000}$, a ratio",
            "(Hz ÷ (MHz × 1,000)), a ratio",
        ),
        (r"$\frac{a}{b\cdot c}$", "(a ÷ (b × c))"),
        (r"$\dfrac{\frac{a}{b}}{{c}^{2}}$", "((a ÷ b) ÷ c^2)"),
        (r"$\frac12 x^{n+1}$", "(1 ÷ 2) x^(n+1)"),
        (r"$\frac{|a|-|b|}{2}$", "((|a|-|b|) ÷ 2)"),
        (r"$\sqrt[3]{v}$", "((v)^(1 ÷ 3))"),
        (r"$\sum_{i=1}^{n} w_i$", "the sum over i=1 to n of w_i"),
        (r"$\log{x}\geq\alpha$", "log x ≥ alpha"),
        (r"$\text{N/A} \in \{a\_b\}$", "N/A in {a_b}"),
        (r"$\begin{cases} 1 & \text{if } x \\ 0 & \text{else} \end{cases}$", "1 if x; 0 else"),
        (r"Size \leq \frac{a}{2}, and/or more.", "Size ≤ (a ÷ 2), and/or more."),
        (r"$\frac{a}{$", "(a ÷ )"),
        (r"JSON like {a} in C:\data", r"JSON like {a} in C:\data"),
    ],
)
def test_a_formula_keeps_its_meaning_in_plain_text(latex, expected):
    assert plain(latex) == expected


def test_absurd_nesting_is_left_as_it_is():
    assert plain("$" + "{" * 5000 + "$") == "{" * 5000
