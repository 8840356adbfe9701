PRAGMA user_version = 1;
CREATE TABLE tiles (place TEXT PRIMARY KEY, digest TEXT, pixels BLOB);
INSERT INTO tiles VALUES ('64,0,2,1', 'abc', X'010203FF040506FF');
