"""Bytes into text, and the hashes of files."""

import hashlib
from pathlib import Path

import pytest

from runtally import InputError
from runtally.plugin.files.text import decode, decode_exactly, hash_file


@pytest.mark.parametrize("text", ["", "\x1b[31mred\x1b[0m\n", "%PDF-1.4 is old\n", "\ufeffé\r\n"])
def test_valid_utf8_is_kept_exactly(text):
    assert decode_exactly(text.encode(), "f") == text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("piñata".encode("cp1252"), "f:1: is not valid UTF-8"),
        ("\ufeffé\n".encode() + b"\xff", "f:2: is not valid UTF-8"),
        ("é\n".encode() * 100_000 + b"\xe9\n", "f:100001: is not valid UTF-8"),
        ("序号,测试组,推理器类型\n".encode("gb18030"), "f:1: is not valid UTF-8"),
        ("no mark at all\n".encode("utf-16-le"), "holds NUL bytes"),
        ("padded é".encode() + bytes(8), "holds NUL bytes"),
    ],
    ids=range(6),
)
def test_no_other_encoding_is_guessed(data, message):
    with pytest.raises(InputError, match=message):
        decode(data, "f")


@pytest.mark.parametrize("rows", [0, 1, 20_000])
@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-16"])
def test_a_format_may_name_another_encoding(encoding, rows):
    text = "序号,测试组,推理器类型,推理测试名称,是否成功\n" + "1,NAL-1,ONA,a test,是\n" * rows
    assert decode(text.encode(encoding), "f", ["gb18030"]) == text


def test_a_file_is_hashed_whole():
    data = bytes(range(256)) * 5000
    Path("weights").write_bytes(data)
    assert hash_file(Path("weights")).sha256 == hashlib.sha256(data).hexdigest()
