from collections.abc import Sequence
from pathlib import Path

from espnet_ext.runner.step_function import Config, EspnetOption, Input, Output, step


def test_a_planned_call_names_its_files_and_its_command_makes_that_call(tmp_path):
    calls = []

    @step
    def mix_down(
        config: Config,
        output: Output,
        *more: EspnetOption,
        track: Sequence[tuple[str, float, Input]] = (),
        click_track: Input | None = None,
        untracked: Path | None = None,
        title: str = "",
        loud: bool = False,
    ) -> None:
        calls.append((config, output, more, list(track), click_track, untracked, title, loud))

    base, config, voice, room, output = (tmp_path / name for name in "abcde")
    for file, text in {base: "x: 1", config: "based_on: a", voice: "", room: ""}.items():
        file.write_text(text)
    tracks = [("voice", 0.5, voice)]
    work = mix_down.planned(
        config, output, "--room", room, track=tracks, untracked=tmp_path, title="-a b", loud=True
    )
    assert (set(work.inputs), work.outputs) == ({config, base, voice, room}, [output])
    assert work.command[:3] == ["espnet-ext", "step", "mix-down"]
    mix_down.as_command().main(work.command[3:], standalone_mode=False)
    assert calls == [(config, output, ("--room", str(room)), tracks, None, tmp_path, "-a b", True)]
