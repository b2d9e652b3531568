# A narrow beam, as translating takes most of a minute.
beam_size: 3
top_n: 3
drop_share: 0.1
