import io
import zipfile

import pytest

from emotrace.common.errors import EmotraceError
from emotrace.sources.archive import member_names, open_member

TEXT = b"".join(b"line %d\n" % number for number in range(40))


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for name, content in members.items():
            file.writestr(zipfile.ZipInfo(name), content, method)
    return buffer


def read(archive, pattern="*", **options):
    with open_member(archive, pattern, **options) as member:
        return member.read()


def test_names_leave_out_folders_and_macos_metadata():
    archive = zipped({"d/": "", "d/b": "", "a": "", "__MACOSX/d/._b": ""})
    assert member_names(archive) == ["a", "d/b"]


def test_zip_inside_a_zip():
    outer = zipped({"set/train.zip": zipped({"train/text.txt": TEXT}).getvalue()})
    with open_member(outer, "*train.zip") as inner:
        assert member_names(inner) == ["train/text.txt"]
        assert read(inner, "*/text.txt") == TEXT


def test_member_named_outside_its_folder_writes_nothing(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    assert read(zipped({"../escaped": TEXT})) == TEXT
    assert [path.name for path in tmp_path.rglob("*")] == ["work"]


@pytest.mark.parametrize(("pattern", "count"), [("*.csv", 0), ("*.txt", 2)])
def test_pattern_must_match_one_member(pattern, count):
    with pytest.raises(EmotraceError, match=f"{count} members match"):
        read(zipped({"a.txt": "", "b.txt": ""}), pattern)


def test_limit_on_expansion():
    with pytest.raises(EmotraceError, match="past the limit of 100"):
        read(zipped({"a": TEXT}), max_bytes=100)


def test_method_that_expands_without_bound():
    with pytest.raises(EmotraceError, match="deflate"):
        read(zipped({"a": TEXT}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("wrapped", [False, True])
def test_crc_is_checked_when_little_was_read(wrapped):
    whole = zipped({"a": TEXT * 100 + b"end"}, zipfile.ZIP_STORED).getvalue()
    damaged = io.BytesIO(whole.replace(b"end", b"END"))
    with pytest.raises(EmotraceError, match="CRC"), open_member(damaged, "a") as member:
        if wrapped:  # A dropped wrapper closes the stream under it.
            io.TextIOWrapper(member).readline()
        else:
            member.readline()


def test_no_damage_changes_the_content_or_escapes_as_another_error(tmp_path):
    whole = zipped({"a": TEXT}).getvalue()
    cuts = [whole[:end] for end in range(len(whole))]
    flips = [
        whole[:at] + bytes([whole[at] ^ mask]) + whole[at + 1 :]
        for at in range(len(whole))
        for mask in (1, 32, 64, 128)
    ]
    refused = 0
    for damaged in cuts + flips:
        (tmp_path / "a.zip").write_bytes(damaged)
        try:
            assert read(tmp_path / "a.zip") == TEXT
        except EmotraceError as error:
            assert "a.zip" in str(error)
            refused += 1
    assert refused > len(cuts)
