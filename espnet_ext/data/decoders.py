"""The audio decoders that a wav.scp may call, and the arguments that keep them harmless.

Each function takes a program's arguments, and returns those to run it with. Only listed options
pass, and each input becomes the absolute path of a local file, so it cannot be taken for a URL or
a command. Anything else raises an `InputError` that names it.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from espnet_ext.config import require
from espnet_ext.errors import InputError

FindFile = Callable[[str], str]  # an input's name -> its absolute path, or "-" for standard input

_STANDARD_OUTPUT = ("-", "/dev/stdout")
_NO_OUTPUT = "it does not write to standard output"

_SOX_FLAGS = (
    "-1 -2 -3 -4 -A -B -D -G -L -M -N -R -U -X -m -q -s -u -x -V -V0 -V1 -V2 -V3 --guard "
    "--ignore-length --no-dither --no-glob --no-show-progress --norm --single-threaded"
)
_SOX_OPTIONS = (
    "-b -c -C -e -r -t -v --bits --buffer --channels --combine --compression --encoding --endian "
    "--rate --type --volume"
)
# Other types are sound cards or playlists.
_SOX_TYPES = re.compile(
    r"\.?(aif[fc]?|al|amr-[nw]b|au|caf|flac|gsm|mp[23]|nist|ogg|opus|raw|sox|sph|ul|vorbis|vox"
    r"|w64|wav|wavpcm|wv|[fsu](8|16|24|32|64|b|w|l))",
    re.IGNORECASE,
)
# Effects that take no file and load no plug-in.
_SOX_EFFECTS = (
    "bandpass bandreject bass channels compand dcshift dither downsample equalizer fade gain "
    "highpass lowpass norm pad pitch rate remix repeat reverb reverse silence sinc speed swap "
    "tempo treble trim upsample vol"
)
_SOX_EFFECT_SETTING = re.compile(r"[-+=.\d][\w.,:+%-]*|[a-z]|dB|amplitude|power")

_FFMPEG_FLAGS = "-bitexact -dn -hide_banner -nostats -nostdin -sn -vn -y"
_FFMPEG_OPTIONS = (
    "-ab -ac -acodec -af -ar -b:a -c -c:a -codec:a -f -filter:a -i -loglevel -map -map_channel "
    "-map_metadata -sample_fmt -ss -t -threads -to -v"
)
# Formats that hold their own sound. Others are devices, or lists of further files and URLs.
_FFMPEG_FORMATS = (
    "aac,ac3,aiff,alaw,amr,ape,asf,au,avi,caf,f32le,flac,flv,g722,gsm,m4a,matroska,mov,mp3,mp4,"
    "mpeg,mpegts,mulaw,nistsphere,ogg,s16be,s16le,s24le,s32le,shn,w64,wav,webm,wv"
)
_FFMPEG_FILTER = re.compile(
    r"(aformat|aresample|asetrate|atempo|atrim|highpass|lowpass|pan|volume)(=[\w.:=|+*< -]*)?"
)


def _sox(arguments: list[str], find_file: FindFile) -> list[str]:
    """sox [[OPTION...] INPUT]... [OPTION...] OUTPUT [EFFECT [SETTING...]]..."""
    known_effects = _SOX_EFFECTS.split()
    first_effect = next((n for n, x in enumerate(arguments) if x in known_effects), len(arguments))
    effects = arguments[first_effect:]
    for word in effects:
        require(
            word in known_effects or bool(_SOX_EFFECT_SETTING.fullmatch(word)),
            f"'{word}' is not among the effects known to be harmless",
        )
    items = list(_parsed(arguments[:first_effect], f"{_SOX_FLAGS} -p", _SOX_OPTIONS))
    require(bool(items), _NO_OUTPUT)
    output_option, output = items.pop()
    require(
        output_option == "-p" or (not output_option and output in _STANDARD_OUTPUT),
        f"it ends in '{output_option or output}', which is neither standard output "
        "nor an effect known to be harmless",
    )
    checked = []
    for option, value in items:
        if not option:
            file = find_file(value)
            require(not re.search(r"\.(m3u|pls)", file.lower()), f"{value} is a playlist")
            checked += ["--no-glob", file]  # or a pattern could match a playlist
            continue
        if option in ("-t", "--type"):
            require(bool(_SOX_TYPES.fullmatch(value)), f"'{value}' is not a type of audio file")
        checked += _words(option, value)
    return [*checked, output_option or "-", *effects]


def _ffmpeg(arguments: list[str], find_file: FindFile) -> list[str]:
    """ffmpeg [[OPTION...] -i INPUT]... [OPTION...] OUTPUT"""
    checked, outputs = [], 0
    for option, value in _parsed(arguments, _FFMPEG_FLAGS, _FFMPEG_OPTIONS, can_join=False):
        if not option:
            require(value in (*_STANDARD_OUTPUT, "pipe:", "pipe:1"), f"it writes to {value}")
            checked.append("pipe:1")
            outputs += 1
        elif option == "-i":
            file = "-" if value in ("pipe:", "pipe:0") else find_file(value)
            # ffmpeg tells a playlist by its content, so only ffmpeg can refuse one.
            checked += ["-protocol_whitelist", "file,pipe", "-format_whitelist", _FFMPEG_FORMATS]
            checked += ["-i", "pipe:0" if file == "-" else file]
        else:
            if option == "-f":
                is_audio = value in _FFMPEG_FORMATS.split(",")
                require(is_audio, f"'{value}' is not a type of audio file")
            if option in ("-af", "-filter:a"):
                require(
                    all(map(_FFMPEG_FILTER.fullmatch, value.split(","))),
                    f"'{value}' is not among the filters known to be harmless",
                )
            checked += _words(option, value)
    require(outputs == 1, _NO_OUTPUT)
    return checked


@dataclass(frozen=True)
class _Decoder:
    """A program with ordinary options. Each list of them is a string, separated by spaces.

    Attributes:
        flags: the options without a value.
        options: those with one.
        needs_one_of: flags that make it write to standard output.
        output_options: options that name the output; one of them must name standard output.
        ends_in_output: whether its last argument names the output.
        takes_many_inputs: if not, a second file name would be an output.
    """

    flags: str = ""
    options: str = ""
    needs_one_of: str = ""
    output_options: str = ""
    ends_in_output: bool = False
    takes_many_inputs: bool = False

    def __call__(self, arguments: list[str], find_file: FindFile) -> list[str]:
        flags, options = (
            f"{self.flags} {self.needs_one_of}",
            f"{self.options} {self.output_options}",
        )
        items = list(_parsed(arguments, flags, options))
        files = [value for option, value in items if not option]
        outputs = [value for option, value in items if option in self.output_options.split()]
        if self.ends_in_output:
            require(len(files) >= 2, _NO_OUTPUT)
            outputs.append(files.pop())
        for output in outputs:
            require(output in _STANDARD_OUTPUT, f"it writes to {output}")
        if wanted := (self.needs_one_of or self.output_options).split():
            require(any(option in wanted for option, _ in items), _NO_OUTPUT)
        if len(files) > 1 and not self.takes_many_inputs:
            raise InputError(f"it may write to {files[1]}")
        checked = [word for option, value in items if option for word in _words(option, value)]
        return [*checked, *map(find_file, files), *(["-"] if self.ends_in_output else [])]


_UNZIP = _Decoder("-d -f -q --decompress", needs_one_of="-c --stdout", takes_many_inputs=True)

DECODERS: dict[str, Callable[[list[str], FindFile], list[str]]] = {
    "sox": _sox,
    "ffmpeg": _ffmpeg,
    "sph2pipe": _Decoder("-a -p -u", "-c -f -s -t"),
    "flac": _Decoder(
        "-d -f -F -s --decode --decode-through-errors --force --silent --totally-silent",
        "--skip --until",
        needs_one_of="-c --stdout",
    ),
    "lame": _Decoder("-S --decode --mp3input --quiet --silent", ends_in_output=True),
    "opusdec": _Decoder("--float --force-wav --no-dither --quiet", "--rate", ends_in_output=True),
    "oggdec": _Decoder("-Q --quiet", "-b --bits", output_options="-o --output"),
    "shorten": _Decoder("-x", ends_in_output=True),
    "cat": _Decoder(takes_many_inputs=True),
    "zcat": _Decoder(takes_many_inputs=True),
    "gunzip": _UNZIP,
    "gzip": _UNZIP,
}


def _parsed(
    arguments: list[str], flags: str, options: str, can_join: bool = True
) -> Iterator[tuple[str, str]]:
    """Yield (flag, ""), (option, value) and ("", file name).

    With `can_join`, `-cd` is `-c -d`, `-r8000` is `-r 8000`, and `--rate=8000` is `--rate 8000`.
    """
    known_flags, known_options, waiting = flags.split(), options.split(), list(arguments)
    while waiting:
        word = waiting.pop(0)
        long_name, _, long_value = word.partition("=")
        if word == "-" or not word.startswith("-"):
            yield "", word
        elif word in known_flags:
            yield word, ""
        elif word in known_options:
            require(bool(waiting and waiting[0]), f"its option {word} has no value")
            yield word, waiting.pop(0)
        elif can_join and word.startswith("--") and long_name in known_options and long_value:
            yield long_name, long_value
        elif can_join and word[:2] in known_options:
            yield word[:2], word[2:]
        elif can_join and word[:2] in known_flags:
            yield word[:2], ""
            waiting.insert(0, f"-{word[2:]}")
        else:
            raise InputError(f"{word} is not among the options known to be harmless")


def _words(option: str, value: str) -> list[str]:
    return [option, value] if value else [option]
