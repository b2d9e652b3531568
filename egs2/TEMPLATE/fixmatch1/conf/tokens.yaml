token_type: char
