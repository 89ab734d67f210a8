import io
import re

import numpy as np
import pytest

from studyplatform.cli import main
from worker.errors import InputError
from worker.trackers.reading import read_tracker

NAN = float("nan")
EXPECTED = [[1000, 480, 270], [1020, NAN, NAN], [1040, 960.5, 540]]
PRO_LAB = """\
Recording timestamp [ms]|Sensor|Participant name|Event|Gaze point X [DACS px]|\
Gaze point Y [DACS px]|Gaze point X [MCS norm]|Gaze point Y [MCS norm]|Validity left|Validity right
0||P001|RecordingStart||||||
1000|Eye Tracker|P001||480|270|0.2|0.2|Valid|Invalid
1010|Mouse|P001|||||||
1020|Eye Tracker|P001||||||Invalid|Invalid
1040|Eye Tracker|P001||960.5|540|0.5|0.5|Valid|Valid
"""
STUDIO = """\
Timestamp|ValidityLeft|ValidityRight|GazePointX|GazePointY|Event|
1000|0|4|480|270||
1010|||||ImageStart|
1020|4|4|-1280|-1024||
1040|0|0|960.5|540||
"""
STUDIO_3 = (
    STUDIO.replace("Timestamp", "RecordingTimestamp")
    .replace("X|", "X (ADCSpx)|")
    .replace("Y|", "Y (ADCSpx)|")
)
PER_EYE = """\
Recording timestamp|Gaze point left X|Gaze point left Y|Gaze point right X|Gaze point right Y
1000|470|260|490|280
1020||||
1040|||960.5|540
"""
SDK = f"""\
system_time_stamp|left_gaze_point_on_display_area|left_gaze_point_validity|\
right_gaze_point_on_display_area|right_gaze_point_validity|device_time_stamp
1.5e+15|(0.2, 0.2)|1|(0.3, 0.3)|1|1000000
1.5e+15|(nan, nan)|0|(nan, nan)|0|1020000
1.5e+15|(0.9, 0.9)|0|({960.5 / 1920}, 0.5)|1|1040000
1.5e+15|(0.1
"""
VALIDATION = "timestamp|left_x|left_y|target_id\n1000|-480|-270|1\n1020|nan|nan|1\n1040|0.5|0|1\n"


def commas(text):
    return re.sub(r"(\d)\.(\d)", r"\1,\2", text)


def quoted(text):
    return "".join('"' + line.replace("|", '","') + '"\n' for line in text.splitlines())


def tabs(text):
    return text.replace("|", "\t")


SAVED = {
    "tabs": lambda text: tabs(text).encode(),
    "decimal commas": lambda text: tabs(commas(text)).encode(),
    "bom": lambda text: tabs(text).replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: tabs(text).encode("utf-16"),
    "quotes": lambda text: quoted(text).encode(),
    "quotes and decimal commas": lambda text: quoted(commas(text)).encode(),
    "semicolons": lambda text: commas(text).replace("|", ";").encode(),
    "preamble": lambda text: f"System:\tZoë's\nDate:\t14.03.26\n\n{tabs(text)}".encode("cp1252"),
}


def read(data, screen_px=(1920, 1080)):
    samples = read_tracker(io.BytesIO(data), screen_px, "t.tsv")
    return np.column_stack([samples.time_ms, samples.xy_px])


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    "text",
    [PRO_LAB, STUDIO, STUDIO_3, PER_EYE, SDK, VALIDATION],
    ids=["pro lab", "studio", "studio 3", "per eye", "sdk", "validation"],
)
def test_every_layout_reads_the_same_however_it_was_saved(text, saved):
    np.testing.assert_allclose(read(SAVED[saved](text)), EXPECTED)


@pytest.mark.parametrize(
    ("unit", "encoding"),
    [
        ("", "utf-8"),
        (" [μs]", "utf-8"),
        (" [µs]", "utf-8"),
        (" [µs]", "cp1252"),
        (" (us)", "utf-8"),
    ],
)
def test_microseconds_are_known_by_the_heading_or_by_the_step(unit, encoding):
    text = re.sub(r"(?m)^(\d+)", r"\g<1>000", PRO_LAB).replace(" [ms]", unit)
    np.testing.assert_allclose(read(tabs(text).encode(encoding)), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SDK, "needs the screen's size"),
        (PRO_LAB.replace("P001||480", "P002||480"), "holds 2 participants"),
        (STUDIO.replace("1040", "10"), "line 5: timestamp is '10'. Time goes back"),
        (STUDIO.replace("1020", ""), "line 4: timestamp is empty"),
        (STUDIO.replace("960.5", "#VALUE!"), "line 5: gazepointx is '#VALUE!'"),
        (PRO_LAB.replace("|Valid|Invalid", "|Whole|Invalid"), "no validity code"),
        (PRO_LAB.replace("DACS px", "DACS mm"), "no header row with a timestamp and a gaze point"),
        (PER_EYE.replace("1020", "1300").replace("1040", "1600"), "milliseconds or microseconds"),
        (PRO_LAB.splitlines()[0], "no gaze samples"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(text, message):
    with pytest.raises(InputError, match=f"t.tsv.*{message}"):
        read(tabs(text).encode(), None)


@pytest.mark.parametrize("cell", ['"Go\ton"', '"Go\non"', '"Go\r\non\t""now"""'])
def test_a_quoted_tab_or_line_break_stays_in_its_cell(cell):
    text = tabs(PRO_LAB).replace("RecordingStart", cell).replace("P001", cell)
    np.testing.assert_allclose(read(text.encode()), EXPECTED)


def test_a_file_cut_off_in_its_last_row_keeps_the_rows_before():
    np.testing.assert_allclose(read(tabs(f"{PRO_LAB}1060|Eye Tracker|P0").encode())[:3], EXPECTED)


def test_the_command_prints_one_row_a_sample(tmp_path, capfd):
    (tmp_path / "log.csv").write_text(tabs(SDK))
    assert main(["read-tracker", str(tmp_path / "log.csv"), "--screen", "1920x1080"]) == 0
    rows = ["time_ms,x_px,y_px", "1000.0,480.0,270.0", "1020.0,,", "1040.0,960.5,540.0"]
    assert capfd.readouterr().out.splitlines() == rows
    assert main(["read-tracker", str(tmp_path / "absent.csv")]) == 1
    printed = capfd.readouterr()
    assert (printed.out, "absent.csv cannot be read" in printed.err) == ("", True)


def test_physical_pixels_are_put_on_the_stimulus_area():
    text = (
        "Recording timestamp [ms]|Gaze point X|Gaze point Y|"
        "Recording resolution width|Recording resolution height\n0|1920|1080|3840|2160"
    )
    samples = read_tracker(io.BytesIO(text.encode()))
    assert samples.onto_area((1920, 1080), (0, 100)).xy_px.tolist() == [[960, 440]]


@pytest.mark.parametrize(
    ("name", "rows", "invalid", "row", "values"),
    [
        ("desk-720p-prolab.tsv", 6913, 876, 9, [150, 954, 538]),
        ("studio.tsv", 252, 0, 0, [1, 421, 524]),
        ("sdk-4c.csv", 453, 1, 0, [491999.899, 237.631, 691.591]),
        ("spectrum-validation.tsv", 2510, 0, 0, [4000934.005, 474.744, 279.388]),
    ],
)
def test_real_exports_read_correctly(shared, name, rows, invalid, row, values):
    samples = read((shared / "data/tobii" / name).read_bytes())
    assert (len(samples), np.isnan(samples[:, 1]).sum()) == (rows, invalid)
    np.testing.assert_allclose(samples[row], values, rtol=0, atol=1e-3)
