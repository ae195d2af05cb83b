from sellion.evaluate.genki import read_genki


def test_photos_of_any_format_and_letter_case_are_read(tmp_path):
    for name in ("happy/a.jpg", "happy/b.PNG", "happy/._a.jpg", "neutral/c.JPG", "neutral/d.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    moods = {path.name: is_happy for path, is_happy in read_genki(tmp_path).items()}
    assert moods == {"a.jpg": True, "b.PNG": True, "c.JPG": False}
