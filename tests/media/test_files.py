from pathlib import Path

from sellion.media import find_media


def find(*inputs):
    errors = []
    files = find_media(map(str, inputs), lambda name: name == "skipped", errors.append)
    return [Path(file.path) for file in files], list(map(str, errors))


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_a_folder_gives_its_media_at_any_depth_in_order(tmp_path):
    media = touch(tmp_path, "a.JPG", "b/c.MoV", "b/d.png", "é.webp")
    touch(tmp_path, "._a.JPG", ".cache/e.jpg", "notes.txt", "skipped/f.jpg")
    assert find(tmp_path) == (media, [])


def test_a_named_file_is_taken_whatever_its_name(tmp_path):
    files = touch(tmp_path, ".hidden.jpg", "clip.bin")
    assert find(*files) == (files, [])


def test_links_to_folders_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "in/a.jpg", "elsewhere/b.jpg")
    (tmp_path / "in/link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert find(tmp_path / "in")[0] == [tmp_path / "in/a.jpg", tmp_path / "in/link/b.jpg"]


def test_a_folder_without_media_is_an_error(tmp_path):
    assert find(tmp_path) == ([], [f"{tmp_path}: the folder holds no photos or videos"])
