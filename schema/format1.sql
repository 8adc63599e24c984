-- Format 1, which version 1.0.0 wrote. This file never changes: a snapshot of that format is checked
-- against it. The columns mean what they do in format2.sql, except that paths are only text: a
-- holder has its `path`, and a root's `label` is a string's id.

CREATE TABLE fact(key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE string(id INTEGER PRIMARY KEY, text TEXT);

CREATE TABLE detail(id INTEGER PRIMARY KEY, name TEXT, file TEXT, line INTEGER);

CREATE TABLE type(
    id INTEGER PRIMARY KEY, name TEXT, module TEXT, object INTEGER,
    count INTEGER, size INTEGER, retained INTEGER, native INTEGER, file TEXT, line INTEGER,
    replay_failures INTEGER);

CREATE TABLE total(
    grouping TEXT, name TEXT, count INTEGER, size INTEGER, retained INTEGER, native INTEGER);

CREATE TABLE object(
    id INTEGER PRIMARY KEY, address INTEGER, type INTEGER, size INTEGER, retained INTEGER,
    dominator INTEGER, holder INTEGER, refcount INTEGER, flags INTEGER,
    length INTEGER, parent INTEGER, detail INTEGER);
CREATE INDEX object_by_address ON object(address);
CREATE INDEX object_by_dominator ON object(dominator, retained);

CREATE TABLE object_value(id INTEGER PRIMARY KEY, value);

CREATE TABLE object_native(id INTEGER PRIMARY KEY, size INTEGER, retained INTEGER);

CREATE TABLE edge(
    src INTEGER NOT NULL, ord INTEGER NOT NULL, dst INTEGER, form INTEGER, label INTEGER,
    PRIMARY KEY(src, ord)) WITHOUT ROWID;
CREATE INDEX edge_by_dst ON edge(dst);

CREATE TABLE root(
    object INTEGER NOT NULL, ord INTEGER NOT NULL, kind INTEGER, label INTEGER, count INTEGER,
    PRIMARY KEY(object, ord)) WITHOUT ROWID;

CREATE TABLE holder(
    id INTEGER PRIMARY KEY, parent INTEGER, name TEXT, path TEXT, type INTEGER,
    count INTEGER, size INTEGER, retained INTEGER, native INTEGER, retained_count INTEGER,
    entries INTEGER, folded INTEGER, form INTEGER, flags INTEGER, example INTEGER, detail INTEGER,
    file TEXT, line INTEGER);
CREATE INDEX holder_by_parent ON holder(parent);

CREATE TABLE holder_owner(holder INTEGER, owner INTEGER, PRIMARY KEY(holder, owner)) WITHOUT ROWID;

CREATE TABLE thread(
    id INTEGER PRIMARY KEY, interpreter INTEGER, ident INTEGER, native_id INTEGER, name TEXT,
    has_gil INTEGER);

CREATE TABLE frame(id INTEGER PRIMARY KEY, thread INTEGER, depth INTEGER, detail INTEGER);

CREATE TABLE frame_local(frame INTEGER, name TEXT, object INTEGER);

CREATE TABLE task(object INTEGER PRIMARY KEY, name TEXT, coroutine INTEGER, waits_at INTEGER);

CREATE TABLE waste(
    kind TEXT, holder INTEGER, type INTEGER, count INTEGER, wasted INTEGER, example INTEGER);

CREATE TABLE memory(category TEXT, bytes INTEGER, swap INTEGER, shared INTEGER);

CREATE TABLE memory_detail(category TEXT, name TEXT, bytes INTEGER);

CREATE TABLE size_class(block_size INTEGER, pools INTEGER, used INTEGER, capacity INTEGER);

CREATE TABLE survivor(
    holder INTEGER, type INTEGER, count INTEGER, size INTEGER, pinned INTEGER, example INTEGER);

CREATE TABLE native_block(least_size INTEGER, count INTEGER, bytes INTEGER);

CREATE TABLE trace(id INTEGER PRIMARY KEY, count INTEGER, size INTEGER);
CREATE TABLE trace_frame(
    trace INTEGER, depth INTEGER, file TEXT, line INTEGER, PRIMARY KEY(trace, depth)) WITHOUT ROWID;
CREATE TABLE object_trace(id INTEGER PRIMARY KEY, trace INTEGER);

CREATE VIEW objects AS
SELECT o.id AS id, o.address AS address, t.name AS type, o.type AS type_id, o.size AS size,
       o.retained AS retained,
       coalesce((SELECT n.size FROM object_native AS n WHERE n.id = o.id), 0) AS native,
       o.dominator AS dominator, o.holder AS holder, o.refcount AS refcount,
       (o.flags >> 3) & 1 AS immortal, (o.flags >> 4) & 1 AS garbage,
       nullif(o.flags & 7, 0) - 1 AS generation, o.length AS length,
       (SELECT v.value FROM object_value AS v WHERE v.id = o.id) AS value,
       (SELECT d.name FROM detail AS d WHERE d.id = o.detail) AS detail
FROM object AS o LEFT JOIN type AS t ON t.id = o.type;

CREATE VIEW refs AS
SELECT e.src AS src, e.dst AS dst,
       CASE e.form & 7 WHEN 1 THEN 'weak' WHEN 2 THEN 'guessed' ELSE 'strong' END AS kind,
       CAST(CASE WHEN e.form >> 3 IN (3, 4) THEN coalesce(e.label, e.ord)
                 ELSE (SELECT s.text FROM string AS s WHERE s.id = e.label) END AS TEXT) AS label,
       CASE WHEN e.form >> 3 <= 2 THEN 'attribute' WHEN e.form >> 3 <= 4 THEN 'index'
            WHEN e.form >> 3 <= 7 THEN 'key' WHEN e.form >> 3 = 8 THEN 'local'
            ELSE 'internal' END AS label_kind
FROM edge AS e;

CREATE VIEW roots AS
SELECT r.object AS object,
       CASE r.kind WHEN 0 THEN 'module' WHEN 1 THEN 'frame' WHEN 2 THEN 'thread'
                   WHEN 3 THEN 'interpreter' WHEN 4 THEN 'static' WHEN 5 THEN 'stack'
                   WHEN 6 THEN 'immortal' ELSE 'external' END AS kind,
       s.text AS label
FROM root AS r LEFT JOIN string AS s ON s.id = r.label;

CREATE VIEW types AS
SELECT id, name, count, size, retained, file, line FROM type;

CREATE VIEW holders AS
SELECT h.id AS id, h.parent AS parent, h.name AS name, h.path AS path, t.name AS type,
       h.count AS count, h.size AS size, h.retained AS retained, h.native AS native
FROM holder AS h LEFT JOIN type AS t ON t.id = h.type;

CREATE VIEW holder_owners AS
SELECT holder, owner FROM holder_owner;

CREATE VIEW ledger AS
SELECT category, bytes, swap, shared FROM memory;

CREATE VIEW allocations AS
SELECT o.id AS object, f.depth AS depth, f.file AS file, f.line AS line
FROM object_trace AS o JOIN trace_frame AS f ON f.trace = o.trace;

CREATE VIEW meta AS
SELECT key, value FROM fact;
