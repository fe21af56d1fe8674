import ast
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from emotrace.common.errors import EmotraceError
from emotrace.knowledge import senticnet
from emotrace.knowledge.senticnet import convert_senticnet


def entry(phrase, moods=("#joy", "#calmness"), label="positive", value="0.5", related="abcde"):
    return f"senticnet[{phrase!r}] = {['0', '-0.1', '0', '0.9', *moods, label, value, *related]}\n"


SOURCE = "".join(
    [
        "#senticnet['concept_name'] = ['introspection_value']\nsenticnet = {}\n",
        entry("warm_tea", related=["mug", "top notch ", "Kettle", "a, b", "']"]),
        entry("cold_tea", ("#sadness", "#sadness"), "negative", "-0.90"),
        entry("mixed", label="negative", value="0.1"),
        entry("bare", ("#joy", None), value=1e-05, related=["x", None, "", "None", "y"]),
        entry("Café Crème", (None, "#joy"), value=-1),
        entry("can't"),
        entry(":'\"\\"),
        entry("None"),
    ]
).encode()


def in_plain_python(content):
    def phrase(words):
        return words.strip(" ").lower().replace(" ", "_")

    rows = {}
    for statement in ast.parse(content).body[1:]:
        key = phrase(statement.targets[0].slice.value)
        values = ast.literal_eval(statement.value)
        rows[key] = {
            "phrase": key,
            "intensity": float(np.float32(float(values[7]))),
            "positive": values[6] == "positive",
            "moods": list(dict.fromkeys(mood[1:] for mood in values[4:6] if mood)),
            "semantics": [phrase(words) for words in values[8:] if words],
        }
    return [rows[key] for key in sorted(rows)]


def wheel(content, member="senticnet/senticnet6.py"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        file.writestr("senticnet/babel/data_fr.py", "other")
        file.writestr(member, content)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def convert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("senticnet")

    def run(content):
        (folder / "source").write_bytes(content)
        convert_senticnet(folder / "source", folder / "phrases")
        return parquet.read_table(folder / "phrases").to_pylist()

    return run


FORMS = {
    "bare": SOURCE,
    "wheel": wheel(SOURCE),
    "Windows": b"\xef\xbb\xbf" + SOURCE.replace(b"\n", b"\r\n"),
    "loose": SOURCE.replace(b" = ", b"=").replace(b"\n", b" \n\n").rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_equals_plain_python(convert, form):
    phrases = convert(FORMS[form])
    assert phrases == in_plain_python(SOURCE)
    assert len(phrases) == 8


words = st.text(st.sampled_from("aZé字😀_-#,[]'\"\\=1. "), min_size=1, max_size=6).filter(str.strip)


@settings(max_examples=25)
@given(words, st.lists(words, min_size=5, max_size=5), st.floats(-1, 1))
def test_any_words_equal_plain_python(convert, phrase, related, value):
    content = SOURCE + entry(phrase, value=value, related=related).encode()
    assert convert(content) == in_plain_python(content)


@pytest.mark.shared
@pytest.mark.parametrize("name", ["senticnet5", "senticnet6", "senticnet7-ukrainian"])
def test_real_layouts_equal_plain_python(convert, shared_data, name):
    content = (shared_data / "senticnet-layouts" / f"{name}.txt").read_bytes()
    assert convert(content) == in_plain_python(content)


def test_last_entry_of_a_phrase_wins_and_is_reported(convert, capsys):
    phrases = convert((entry("tea") + entry("Tea", value="-1")).encode())
    assert [(row["phrase"], row["intensity"]) for row in phrases] == [("tea", -1)]
    assert "1 entries gave way" in capsys.readouterr().err


@pytest.mark.parametrize("shape", ["{}", "senticnet['a'] = [{}]", entry("a").strip() + "; {}"])
def test_code_is_refused_and_never_run(convert, tmp_path, shape):
    code = shape.format(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(EmotraceError, match=r"line 11 .* is not an entry"):
        convert(SOURCE + code.encode())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (entry("a")[:-9], "not an entry"),
        (entry("a", related="abcd"), "not an entry"),
        (entry("a", related="abcdef"), "not an entry"),
        (entry("a\nb"), "not an entry"),
        (entry(" "), "empty concept"),
        (entry("a", label="neutral"), "label"),
        (entry("a", label=None), "label"),
        *((entry("a", value=value), "intensity") for value in ("1.1", "nan", "high", None)),
    ],
    ids=range(11),
)
def test_faulty_line_is_refused_by_number(convert, line, message):
    with pytest.raises(EmotraceError, match=f"line 11 .*{message}"):
        convert(SOURCE + line.encode())


FAULTY_FILES = {
    "no entries": b"",
    "has no entries": b"senticnet = {}\n",
    "polarity-only": b"CONCEPT\t\tPOLARITY\t\tINTENSITY\ntea\t\tpositive\t\t0.5\n",
    "line 7 is not UTF-8": SOURCE.replace("é".encode(), b"\xe9"),
    "not a readable zip": wheel(SOURCE)[:-30],
    "CRC": wheel(SOURCE).replace(b"warm", b"worm"),
    "0 members match": wheel(SOURCE, "other.py"),
}


@pytest.mark.parametrize("message", FAULTY_FILES)
def test_faulty_file_is_refused(convert, message):
    with pytest.raises(EmotraceError, match=message):
        convert(FAULTY_FILES[message])


@pytest.mark.parametrize("form", ["bare", "wheel"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_LINES"])
def test_limits(convert, monkeypatch, form, limit):
    monkeypatch.setattr(senticnet, limit, 5)
    with pytest.raises(EmotraceError, match="past the limit"):
        convert(FORMS[form])
