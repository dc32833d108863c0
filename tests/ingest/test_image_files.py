from saccade.ingest.image_files import Mark, read_labels


def test_the_empty_rows_of_a_spreadsheet_label_nothing(tmp_path):
    table = tmp_path / "labels.csv"
    table.write_text("file,label,x,y\na.png,7,3,4\n,,,\n\n,,,\n")
    assert read_labels(table, [("a.png", "digits/a.png")]) == {"digits/a.png": [Mark("7", (3, 4))]}
