from harness import both_backends


@both_backends
def test_random_templates_log_their_pieces_and_damaged_ones_are_syntax_errors(debug):
    process = debug.plain("random_log_messages.py", "1000", env=debug.installed)
    assert (process.finish(), process.err) == (0, "")
    assert 0 < int(process.out) < 1000
