CREATE TABLE sessions (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, record TEXT NOT NULL) STRICT;
CREATE TABLE messages (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    sender TEXT NOT NULL,
    text TEXT NOT NULL,
    at TEXT NOT NULL,
    is_delivered INTEGER NOT NULL DEFAULT false
) STRICT;
CREATE INDEX messages_by_session ON messages (session, number);
CREATE TABLE issue_caches (repo TEXT PRIMARY KEY, cache TEXT NOT NULL) STRICT;
