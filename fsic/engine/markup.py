"""A result as HTML, for notebooks. It sets no colours, so that it suits any theme."""

from html import escape

CELL = "text-align: left; vertical-align: top; padding: 0.15em 0.8em 0.15em 0"


def result_html(title: str, lines: list[str]) -> str:
    """Lines that start with a label and a colon get it in a column of its own."""
    rows = []
    for line in lines:
        label, colon, text = line.partition(": ")
        if not colon or len(label) > 40:
            label, text = "", line
        rows.append(
            f'<tr style="background: none"><th style="{CELL}; white-space: nowrap">{text_of(label)}'
            f'</th><td style="{CELL}">{text_of(text.strip())}</td></tr>'
        )
    # These classes keep MathJax from reading the text between two dollar signs as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore"><table style="table-layout: auto; margin: 0">'
        f'<caption style="text-align: left; caption-side: top">{text_of(title)}</caption>'
        f"{''.join(rows)}</table></div>"
    )


def text_of(words: str) -> str:
    return escape(words).replace("$", "<span>$</span>")
