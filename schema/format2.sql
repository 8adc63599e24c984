-- Format 2, which pyheapdump writes. The views at the end are the stable interface; the tables may
-- change with the format version. Numbers that stand for kinds and flags are defined in format.h.
--
-- Every text from the target is stored as valid UTF-8, with control characters escaped.

CREATE TABLE fact(key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Labels. There is no string 0.
CREATE TABLE string(id INTEGER PRIMARY KEY, text TEXT);

-- What tells one object from others of its type, other than its value: the name of a module or
-- class, the name and place of a function, frame or generator, an array's dtype and shape.
CREATE TABLE detail(id INTEGER PRIMARY KEY, name TEXT, file TEXT, line INTEGER);

CREATE TABLE type(
    id INTEGER PRIMARY KEY, name TEXT, module TEXT, object INTEGER,
    count INTEGER, size INTEGER, retained INTEGER, native INTEGER, file TEXT, line INTEGER,
    replay_failures INTEGER);

-- Totals with no byte twice in a row's `retained` or `native_retained`. The grouping is 'type', which
-- merges types of one name, 'module' or 'generation'.
CREATE TABLE total(
    grouping TEXT, name TEXT, count INTEGER, size INTEGER, retained INTEGER, native INTEGER,
    native_retained INTEGER);

-- Ids count from 0 in address order. `parent` is the previous object on the best path: NULL where
-- that is the dominator, and -1 where the path starts here, at the object's first root or, if it
-- has none, in garbage. The path takes the first reference from parent to object that is strong,
-- or failing that guessed; but a public attribute before a private one.
CREATE TABLE object(
    id INTEGER PRIMARY KEY, address INTEGER, type INTEGER, size INTEGER, retained INTEGER,
    dominator INTEGER, holder INTEGER, refcount INTEGER, flags INTEGER,
    length INTEGER, parent INTEGER, detail INTEGER);
CREATE INDEX object_by_address ON object(address);
CREATE INDEX object_by_dominator ON object(dominator, retained);

CREATE TABLE object_value(id INTEGER PRIMARY KEY, value);

-- Inferred native bytes: the object's own, and with those of the objects that it dominates.
CREATE TABLE object_native(id INTEGER PRIMARY KEY, size INTEGER, retained INTEGER);

-- Native bytes that are freed only with the last of several users. A user is an object's id, or -1
-- less the id of an earlier share. `object` is the users' nearest common dominator, if they have one,
-- and has the bytes as its own in object_native. Totals count them under `type`, the first user's.
CREATE TABLE share(id INTEGER PRIMARY KEY, bytes INTEGER, object INTEGER, type INTEGER);
CREATE TABLE share_user(
    share INTEGER NOT NULL, user INTEGER NOT NULL, PRIMARY KEY(share, user)) WITHOUT ROWID;

-- `form` is an edge kind plus eight times a label form. `label` is a string's id or an index; it is
-- NULL for no string, and for an index that equals `ord`.
CREATE TABLE edge(
    src INTEGER NOT NULL, ord INTEGER NOT NULL, dst INTEGER, form INTEGER, label INTEGER,
    PRIMARY KEY(src, ord)) WITHOUT ROWID;
CREATE INDEX edge_by_dst ON edge(dst);

-- Paths and patterns, as their hops. A route is its parent, which comes before it, and one hop more:
-- a `kind` of common/graph/notation.h, and a `text`. `path` is all of it in print.
CREATE TABLE route(id INTEGER PRIMARY KEY, parent INTEGER, kind INTEGER, text TEXT, path TEXT);

-- `label` is a route's id: the start of a path. `ord` 0 is the root that paths use. `count` is how
-- much of the reference count the root stands for.
CREATE TABLE root(
    object INTEGER NOT NULL, ord INTEGER NOT NULL, kind INTEGER, label INTEGER, count INTEGER,
    PRIMARY KEY(object, ord)) WITHOUT ROWID;

-- Ids count from 1, and a holder comes after its parent.
--   name, route        what its pattern adds to its parent's, or else all of it; and the pattern
--   count, size        of the objects in this holder itself
--   retained, native   with those of the holders below it
--   entries            the sum of its objects' lengths, if they are containers
--   folded             how many of its objects are further links of a chain that starts in it
--   form               the label form of the last hop of its path; NULL for a root
--   example            its object that retains most
--   detail             that object's; of classes or modules, the one that most of them have
--   referent           if they are weak references: the holder that three quarters of them lead to
--   file, line         where the variable's function, class or module is, if it is a variable
CREATE TABLE holder(
    id INTEGER PRIMARY KEY, parent INTEGER, name TEXT, route INTEGER, type INTEGER,
    count INTEGER, size INTEGER, retained INTEGER, native INTEGER,
    entries INTEGER, folded INTEGER, form INTEGER, flags INTEGER, example INTEGER, detail INTEGER,
    referent INTEGER, file TEXT, line INTEGER);
CREATE INDEX holder_by_parent ON holder(parent);

CREATE TABLE holder_owner(holder INTEGER, owner INTEGER, PRIMARY KEY(holder, owner)) WITHOUT ROWID;

-- An owner that is no object is a holder with a count of 0 and only native bytes, whose route starts
-- with its name. These say which library it is, or which threads with equal stacks.
CREATE TABLE holder_library(holder INTEGER PRIMARY KEY, path TEXT);
CREATE TABLE holder_thread(
    holder INTEGER, thread INTEGER, stack_bytes INTEGER, PRIMARY KEY(holder, thread)) WITHOUT ROWID;

-- The part of a holder's own size and native bytes that is on anonymous pages which are in memory, and
-- which no other process maps. There is a row for each holder, or none if the pages are unknown.
CREATE TABLE holder_private(holder INTEGER PRIMARY KEY, bytes INTEGER);

-- The lines of live code that name a holder's objects, with the likeliest writer at `rank` 0. `use`
-- is what the line does with them, and `method` the one that it calls. It is `guessed` if only an
-- attribute's name ties it to them.
CREATE TABLE mention(
    holder INTEGER, rank INTEGER, detail INTEGER, use INTEGER, method TEXT, guessed INTEGER,
    PRIMARY KEY(holder, rank)) WITHOUT ROWID;

-- `native_id` is the kernel's thread id, and `ident` is threading.get_ident().
CREATE TABLE thread(
    id INTEGER PRIMARY KEY, interpreter INTEGER, ident INTEGER, native_id INTEGER, name TEXT,
    has_gil INTEGER);

-- Depth 0 is the innermost frame. The detail is its function, file and current line.
CREATE TABLE frame(id INTEGER PRIMARY KEY, thread INTEGER, depth INTEGER, detail INTEGER);
CREATE INDEX frame_by_thread ON frame(thread, depth);

-- For a variable in a cell, the object is the cell's contents.
CREATE TABLE frame_local(frame INTEGER, name TEXT, object INTEGER);
CREATE INDEX frame_local_by_frame ON frame_local(frame);

-- asyncio tasks. `coroutine` and `waits_at` are details: of the task's own coroutine, and of the
-- innermost one that it awaits outside asyncio itself. Both are NULL for a finished task.
CREATE TABLE task(object INTEGER PRIMARY KEY, name TEXT, coroutine INTEGER, waits_at INTEGER);

-- Bytes to gain, by holder and type. The kind is 'duplicate' (copies of a str or bytes beyond the
-- first), 'empty' (empty containers) or 'overallocated' (room in containers beyond their need).
CREATE TABLE waste(
    kind TEXT, holder INTEGER, type INTEGER, count INTEGER, wasted INTEGER, example INTEGER);

-- The ledger of resident bytes, which add up to RSS. `swap` is beside them; `shared` is the part of
-- them that another process has mapped too.
CREATE TABLE memory(category TEXT, bytes INTEGER, swap INTEGER, shared INTEGER);

-- The files and other mappings that make up a category. A mapping without a name has its address.
CREATE TABLE memory_detail(category TEXT, name TEXT, bytes INTEGER);

-- The pools of small blocks that are in use: pymalloc's, or mimalloc's pages. `used` and `capacity`
-- count blocks.
CREATE TABLE size_class(block_size INTEGER, pools INTEGER, used INTEGER, capacity INTEGER);

-- The objects in nearly empty arenas. `pinned` is their share of those arenas' free bytes.
CREATE TABLE survivor(
    holder INTEGER, type INTEGER, count INTEGER, size INTEGER, pinned INTEGER, example INTEGER);

-- malloc's blocks that are in no object's size, from `least_size` up to twice that.
CREATE TABLE native_block(least_size INTEGER, count INTEGER, bytes INTEGER);

-- tracemalloc's stacks, with the live blocks that each allocated. Depth 0 is the allocating line.
CREATE TABLE trace(id INTEGER PRIMARY KEY, count INTEGER, size INTEGER);
CREATE TABLE trace_frame(
    trace INTEGER, depth INTEGER, file TEXT, line INTEGER, PRIMARY KEY(trace, depth)) WITHOUT ROWID;
CREATE TABLE object_trace(id INTEGER PRIMARY KEY, trace INTEGER);

-- A brief snapshot has the fact `brief`, no shares, and of the objects and edges only those that
-- excerpt.h tells of. They keep their ids, so a column can name an object that has no row. The views
-- show none of them. In place of the other objects' traces, it has their sums by holder.
CREATE TABLE holder_trace(trace INTEGER, holder INTEGER, count INTEGER, size INTEGER);

-- With the fact `sampled_births`, the traces are those of objects that a watch saw being made.
-- `count` and `size` are then estimates, here and in `trace`: the holder's own, shared out as its
-- samples are.
CREATE TABLE holder_sample(
    holder INTEGER, trace INTEGER, samples INTEGER, count INTEGER, size INTEGER,
    PRIMARY KEY(holder, trace)) WITHOUT ROWID;

-- The objects that had a watchpoint, for `seconds` of the watch. `change` is that of the `measure`
-- since they were first seen, with a watchpoint or not.
CREATE TABLE watched(
    id INTEGER PRIMARY KEY, object INTEGER, address INTEGER, holder INTEGER, measure INTEGER,
    change INTEGER, seconds REAL);

-- The writes that changed one of those, by their stack, and the change that they made together. Depth
-- 0 is the innermost frame. A thread that ran no Python code has none.
CREATE TABLE writer(
    watched INTEGER, stack INTEGER, writes INTEGER, net INTEGER,
    PRIMARY KEY(watched, stack)) WITHOUT ROWID;
CREATE TABLE writer_frame(
    stack INTEGER, depth INTEGER, detail INTEGER, PRIMARY KEY(stack, depth)) WITHOUT ROWID;

CREATE VIEW objects AS
SELECT o.id AS id, o.address AS address, t.name AS type, o.type AS type_id, o.size AS size,
       o.retained AS retained,
       coalesce((SELECT n.size FROM object_native AS n WHERE n.id = o.id), 0) AS native,
       o.dominator AS dominator, o.holder AS holder, o.refcount AS refcount,
       (o.flags >> 3) & 1 AS immortal, (o.flags >> 4) & 1 AS garbage,
       nullif(o.flags & 7, 0) - 1 AS generation, o.length AS length,
       (SELECT v.value FROM object_value AS v WHERE v.id = o.id) AS value,
       (SELECT d.name FROM detail AS d WHERE d.id = o.detail) AS detail
FROM object AS o LEFT JOIN type AS t ON t.id = o.type
WHERE NOT EXISTS (SELECT 1 FROM fact WHERE key = 'brief');

CREATE VIEW refs AS
SELECT e.src AS src, e.dst AS dst,
       CASE e.form & 7 WHEN 1 THEN 'weak' WHEN 2 THEN 'guessed' ELSE 'strong' END AS kind,
       CAST(CASE WHEN e.form >> 3 IN (3, 4) THEN coalesce(e.label, e.ord)
                 ELSE (SELECT s.text FROM string AS s WHERE s.id = e.label) END AS TEXT) AS label,
       CASE WHEN e.form >> 3 <= 2 THEN 'attribute' WHEN e.form >> 3 <= 4 THEN 'index'
            WHEN e.form >> 3 <= 7 THEN 'key' WHEN e.form >> 3 = 8 THEN 'local'
            ELSE 'internal' END AS label_kind
FROM edge AS e
WHERE NOT EXISTS (SELECT 1 FROM fact WHERE key = 'brief');

CREATE VIEW roots AS
SELECT r.object AS object,
       CASE r.kind WHEN 0 THEN 'module' WHEN 1 THEN 'frame' WHEN 2 THEN 'thread'
                   WHEN 3 THEN 'interpreter' WHEN 4 THEN 'static' WHEN 5 THEN 'stack'
                   WHEN 6 THEN 'immortal' ELSE 'external' END AS kind,
       p.path AS label
FROM root AS r LEFT JOIN route AS p ON p.id = r.label
WHERE NOT EXISTS (SELECT 1 FROM fact WHERE key = 'brief');

CREATE VIEW types AS
SELECT id, name, count, size, retained, file, line FROM type;

CREATE VIEW holders AS
SELECT h.id AS id, h.parent AS parent, h.name AS name, p.path AS path, t.name AS type,
       h.count AS count, h.size AS size, h.retained AS retained, h.native AS native,
       (SELECT v.bytes FROM holder_private AS v WHERE v.holder = h.id) AS private
FROM holder AS h LEFT JOIN route AS p ON p.id = h.route LEFT JOIN type AS t ON t.id = h.type;

CREATE VIEW holder_owners AS
SELECT holder, owner FROM holder_owner;

CREATE VIEW mentions AS
SELECT m.holder AS holder, m.rank AS rank, d.file AS file, d.line AS line, d.name AS function,
       CASE m.use WHEN 0 THEN 'adds' WHEN 1 THEN 'updates' WHEN 2 THEN 'calls' WHEN 3 THEN 'stores'
                  WHEN 4 THEN 'passes' WHEN 5 THEN 'reads' ELSE 'defines' END AS use,
       m.method AS method, m.guessed AS guessed
FROM mention AS m LEFT JOIN detail AS d ON d.id = m.detail;

CREATE VIEW writers AS
SELECT o.holder AS holder, o.object AS object,
       CASE o.measure WHEN 0 THEN 'length' ELSE 'references' END AS measure,
       d.file AS file, d.line AS line, d.name AS function, sum(w.net) AS net, sum(w.writes) AS writes
FROM writer AS w JOIN watched AS o ON o.id = w.watched
LEFT JOIN writer_frame AS f ON f.stack = w.stack AND f.depth = 0
LEFT JOIN detail AS d ON d.id = f.detail
GROUP BY o.object, o.measure, f.detail;

CREATE VIEW ledger AS
SELECT category, bytes, swap, shared FROM memory;

CREATE VIEW allocations AS
SELECT o.id AS object, f.depth AS depth, f.file AS file, f.line AS line
FROM object_trace AS o JOIN trace_frame AS f ON f.trace = o.trace
WHERE NOT EXISTS (SELECT 1 FROM fact WHERE key = 'brief');

CREATE VIEW meta AS
SELECT key, value FROM fact;
