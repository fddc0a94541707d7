"""The identifiers that carry symbols through a parser."""

import ast

import pytest

from callfence.analysis.code.placeholders import decode_placeholders, encode_placeholders
from callfence.model.symbols import LISTING_WILDCARD, UNKNOWN, UNKNOWN_WORDS, escape_reserved


@pytest.mark.parametrize(
    "text",
    [UNKNOWN, UNKNOWN_WORDS, LISTING_WILDCARD, escape_reserved(UNKNOWN), "\ud800", "_hole_40000_"],
)
def test_text_survives_parsing(text):
    literal = ast.literal_eval(encode_placeholders(f"'a{text}b'"))
    assert decode_placeholders(literal) == f"a{text}b"


def test_reserved_code_point_from_an_escape_sequence_is_escaped():
    assert decode_placeholders(ast.literal_eval(ascii(UNKNOWN))) == escape_reserved(UNKNOWN)
