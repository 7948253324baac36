from local.corpus_files import list_corpus_files


def test_files_are_listed_case_insensitively_with_parents_first(tmp_path):
    relative_paths = ["z.txt", "a/Y.WAV;1", "a/z.wav", "a/B/x.wav", "a-1/x.wav", "C/x.wav"]
    for relative_path in [*relative_paths, ".hidden/x.wav"]:
        path = tmp_path / "Corpus" / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    files = list_corpus_files(tmp_path / "Corpus", "the corpus")
    assert [file.path for file in files] == [tmp_path / "Corpus" / relative_path for relative_path in relative_paths]
    assert (files[1].directory_names, files[1].stem, files[1].suffix) == (("corpus", "a"), "y", ".wav")
