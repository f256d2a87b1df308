from tests.test_manual import run_examples


def test_the_examples_in_the_decoding_manual_run():
    names = run_examples("decoding.md")
    texts = [names["vocabulary"].decode(names[name].labels) for name in ("best", "fused")]
    assert [*texts, names["heard"][0].text] == [names["utterance"].text] * 3
    assert (len(names["paths"]), len(names["beams"][1])) == (2, 4)
