import gzip

import numpy as np
import pytest

from config.errors import InputError
from detection import table
from detection.people_file import read_people
from detection.tracks_file import TracksWriter, read_tracks
from tests.detection.scenes import hall

CLEAN = "time,id,x,y\n0,1,1.5,2\n0,2,3,4.25\n0.5,1,2,2\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="t.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def story(path):
    tracks = read_tracks(path, hall())
    return [
        (c.time - tracks.times[0], tracks.names(c.tracks), c.xy.tolist(), c.tracks.tolist(), str(c.velocity.tolist()))
        for c in tracks.crowds()
    ]


@pytest.mark.parametrize(
    "text",
    [
        "time;id;x;y\r\n0;1;1,5;2\r\n0;2;3;4,25\r\n0,5;1;2;2\r\n",
        "\ufeffY\t X \tNote\tID\tTime\n2\t2\t\t1\t0.5\n4.25\t3\ta, b\t2\t0\n2\t1.5\tc\t1\t-0.000\n",
        "Tracks with time id x y in metres\n,,,\n\ntime,id,x,y\n0,1,1.5,2\n\n0,2,3,4.25\n,,,\n0.5,1,2,2",
        '"time","id","x","y","note"\n"0","1","1,5","2","two\nlines"\n0, 2, 3,"4,25"\n"0,5",1,2,2,,\n',
        "time (ms),id,x [cm],y_m\n0,1.0,150,2\n0,2.0,300,4.25\n500,1.0,200,2\n",
        "time,id,x,y\n[s],-,cm,m\n0,1,150,2\n0,2,300,4.25\n0.5,1,200,2\n",
        "# time id x y\n0  1 1.5 2\n0  2 3 4.25\n0.5 1 2 2\n",
        CLEAN + "time,id,x,y\n0.5,1,2,2\n",
        *(
            f"time;id;x;y\n{a};1;1.5;2\n{a};2;3;4.25\n{b};1;2;2\n"
            for a, b in [
                ("2027-05-01T19:30:00Z", "2027-05-01 21:30:00.5+02:00"),
                ("19:30:00", "7:30:00.5 PM"),
                ("01.05.2027 19:30:00", "01.05.2027 19:30:00,5"),
                ("5/21/2027 19:30", "21 May 2027 19:30:00.5"),
            ]
        ),
    ],
)
def test_an_untidy_file_reads_like_a_clean_one(saved, text):
    assert story(saved(text, "untidy.csv")) == story(saved(CLEAN))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", ":1: has no header row"),
        ("time,id,x\n0,1,2\n", ':1: has no column named "y"'),
        ("time,x,y,X\n", 'two columns named "x"'),
        ("time,x,y\n", "has no rows"),
        (CLEAN + "\n1,1,two,2\n", ':6: x "two" is not a number'),
        (CLEAN + "1,1,nan,2\n", ':5: x "nan" is not a number'),
        (CLEAN + "1,1,2\n", ":5: y is empty"),
        (CLEAN + "1,,2,2\n", ":5: id is empty"),
        (CLEAN + "1,1,2,5,2,5\n", ":5: has 6 values under 4 headings"),
        (CLEAN + '1,1,"1,234",2\n', ':5: x "1,234" is written another way than "1.5" on line 2'),
        (CLEAN + "0,2,3,5\n", ':5: id "2" is also on line 3'),
        (CLEAN + "1,1,1e300,2\n", ":5: .* is not a position in metres"),
        ("time,x,y\n01/02/2027 10:00,1,1\n", "day or the month first"),
        ("time,x,y\n23:59:59,1,1\n00:00:00,1,1\n", "midnight"),
        ("time,x,y\n46521.8125,1,1\n46521.81251,1,1\n", "count of days"),
        ("time,x,y\n1810321331250,1,1\n", "is not seconds"),
        ("time,x,y\n0,150,200\n0,1800,1100\n", ":2: .*centimetres"),
        ("time,x,y\n0,640,3600\n0,100,50\n", ":2: .*pixels"),
        pytest.param("time,x,y\n0,1," + "1" * 200_000, ":2: is longer than", id="long"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(saved, content, message):
    with pytest.raises(InputError, match=f"t.csv.*{message}"):
        read_tracks(saved(content), hall())


def test_line_numbers_hold_across_blocks(saved, monkeypatch):
    monkeypatch.setattr(table, "BLOCK", 50)
    rows = [f"{n},1,2,3\n" if n % 17 else "\n" for n in range(100)]
    with pytest.raises(InputError, match=':102: y "\\?"'):
        read_tracks(saved("time,id,x,y\n" + "".join(rows) + "100,1,2,?\n"), hall())


def test_a_missing_or_cut_off_file_is_named(saved, tmp_path):
    for path in (tmp_path / "none.csv", saved(gzip.compress(CLEAN.encode())[:-12], "cut.csv.gz")):
        with pytest.raises(InputError, match=path.name):
            read_tracks(path, hall())


def test_a_few_people_far_off_the_floor_are_kept(saved):
    assert story(saved(CLEAN + "0.5,9,500,500\n"))[-1][2] == [[2, 2], [500, 500]]


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_depends_on_neither_row_order_nor_later_rows(saved, ids, seed):
    rng = np.random.default_rng(seed)
    start, names = rng.uniform(1, 6, (40, 2)), rng.permutation(500)
    rows = [
        (t, f"{t},{names[n]},{x:.1f},{y:.1f}\n")
        for t in np.arange(30) / 5
        for n, (x, y) in enumerate(start + 0.5 * t + rng.normal(0, 0.1, start.shape))
        if rng.random() > 0.1 and n < 10 + 6 * t
    ]
    header = "time,id,x,y\n" if ids else "time,other,x,y\n"
    whole = story(saved(header + "".join(text for _, text in rows)))
    early = story(saved(header + "".join(rng.permutation([text for t, text in rows if t <= 3]))))
    assert early == whole[:16]


def test_an_id_keeps_its_track_over_a_short_gap_and_does_not_coast(saved):
    rows = [f"{t},b,1,1\n" + (f"{t},a,5,5\n" if t in (0, 2, 9) else "") for t in range(10)]
    frames = story(saved("time,id,x,y\n" + "".join(rows)))
    assert [frames[t][3] for t in (0, 1, 2, 9)] == [[0, 1], [1], [0, 1], [1, 2]]
    assert frames[9][1] == ["b", "a"]


def test_velocity_is_the_displacement_over_the_last_second(saved):
    rows = "".join(f"{t},1,{t * t},1\n" for t in np.arange(16) / 5)
    first, *_, last = read_tracks(saved("time,id,x,y\n" + rows), hall()).crowds()
    assert np.isnan(first.velocity).all()
    assert last.velocity[0] == pytest.approx([3**2 - 2**2, 0])


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_what_is_written_reads_back(tmp_path, name):
    names = ["007", 'Zo\u00eb, "Z"', "100%s"]
    with TracksWriter(tmp_path / name) as writer:
        writer.write(1810321331.25, names, np.array([[1, 2], [3, 4], [5, 6.125]]))
    ((time, ids, xy),) = read_tracks(tmp_path / name, hall()).frames()
    assert time == 1810321331.25
    assert dict(zip(ids, xy.tolist(), strict=True)) == dict(zip(names, [[1, 2], [3, 4], [5, 6.125]], strict=True))


def test_a_persons_id_is_the_same_with_a_decimal_point(saved):
    assert read_people(saved("id,x,y\n7.0,1,2\n7.5,3,4\n"), hall()).names == ["7", "7.5"]


def test_people_take_defaults_for_what_is_left_out(saved):
    people = read_people(saved("X;Y;id;Target;speed;start\n1;2;ann;EAST;1,2;5\n3;4\n"), hall())
    assert (people.names, people.targets, people.starts.tolist()) == (["ann", "2"], ["east", None], [5, 0])
    assert people.xy.tolist() == [[1, 2], [3, 4]]
    assert people.speeds == pytest.approx([1.2, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,1,b,west,,", 'target "west" is no exit or attraction; the venue has east'),
        ("1,1,a,,,", 'id "a" is already on line 2'),
        ("1,1,Total,,,", '"Total" looks like a row of totals'),
        ("1,1,b,,134,", "speed 134"),
        ("1,1,b,,,-1", "start -1"),
    ],
)
def test_a_faulty_person_is_named_with_their_line(saved, row, message):
    with pytest.raises(InputError, match=f"t.csv:3: {message}"):
        read_people(saved(f"x,y,id,target,speed,start\n1,1,a,,,\n{row}\n"), hall())


def test_times_that_differ_only_by_rounding_are_one_frame(saved):
    path = saved(f"time,x,y\n0,4,5\n1e-220,6,5\n0.3,4.2,5\n{0.1 + 0.2},6.2,5\n")
    assert [len(xy) for _, _, xy in read_tracks(path, hall()).frames()] == [2, 2]


def test_a_start_that_no_simulation_reaches_is_refused(saved):
    with pytest.raises(InputError, match=r"t\.csv:2: start 1e\+200 is not seconds"):
        read_people(saved("x,y,start\n4,5,1e200\n"), hall())
