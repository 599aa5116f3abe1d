"""Editing a program under the debugger, and looking at or replaying its pipeline's stages."""


def copy(debug, path):
    return debug.write(path.name, path.read_bytes())


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def restart(stop, depth=0):
    stop.job.request("restartFrame", frameId=stop.frames[depth]["id"])
    assert stop.frames[depth]["canRestart"], "an editor would not have offered this"
    return stop.job.next_stop()


def position(stop):
    return {name: each["value"] for name, each in stop.variables("Pipeline").items()}


def below(stop, heading):
    """The row of the stack that follows a heading."""
    return stop.frames[[each["name"] for each in stop.frames].index(heading) + 1]
