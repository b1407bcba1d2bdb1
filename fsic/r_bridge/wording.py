"""Messages reworded with R's argument names and constants."""

import re

R_WORDS = {
    'Pass nan_policy="omit"': "Pass na.action = na.omit",
    "None, a whole number": "NULL or a whole number",
    "0, or anything else that numpy.random.default_rng takes": "0",
    "NaN or None": "NA",
    "NaN": "NA",
    "True": "TRUE",
    "False": "FALSE",
    "None": "NULL",
    "rng": "seed",
    "table has": "data has",
}
DOTTED = (
    "nan_policy",
    "n_locations",
    "n_resamples",
    "n_features",
    "train_fraction",
    "width_x",
    "width_y",
    "max_n",
    "max_columns",
)
R_WORDS |= {name: name.replace("_", ".") for name in DOTTED}
# What stands in quotes is the user's own text, and stays as it is.
PYTHON_WORDS = re.compile(
    "|".join(
        [
            *(rf"\b{re.escape(word)}(?!\w)" for word in R_WORDS),
            r"(?<!\w)'[^']*'",
            r"(?<=\w)=(?![ .])",
        ]
    )
)


def for_r(message: str) -> str:
    return PYTHON_WORDS.sub(
        lambda match: " = " if match[0] == "=" else R_WORDS.get(match[0], match[0]), message
    )
