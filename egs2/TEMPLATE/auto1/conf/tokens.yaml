token_type: char  # for wav2vec 2.0; Whisper keeps its own tokens
