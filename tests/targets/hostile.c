/* An extension type whose tp_traverse or __sizeof__ misbehaves in the way that an instance is told
 * to. The target keeps its collector off, so only replay ever calls them. */
#include <Python.h>

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>

#define TABLE_SLOTS (4 << 20)

struct hostile {
    PyObject base;
    PyObject *held;
    PyObject **table; /* of TABLE_SLOTS, nearly all empty; or NULL */
    long pid;
    char mode[16];
    char path[256];
};

static int is(const struct hostile *self, const char *mode)
{
    return strcmp(self->mode, mode) == 0;
}

/* Not through libc, whose lazily bound symbols could fail before the call is made. */
static void system_call(long number, long first, long second, long third)
{
#if defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
#else
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
#endif
}

static long recurse(volatile long depth) /* NOLINT(misc-no-recursion) */
{
    volatile char frame[512] = {1};
    return depth < 0 ? 0 : recurse(depth + 1) + frame[depth % 512];
}

static int traverse(PyObject *object, visitproc visit, void *arg)
{
    struct hostile *self = (struct hostile *)object;
    volatile int forever = 1;
    if (is(self, "crash"))
        *(volatile int *)(uintptr_t)forever = 1;
    if (is(self, "trap"))
        __builtin_trap();
    if (is(self, "spin"))
        while (forever)
            continue;
    if (is(self, "endless"))
        while (forever)
            visit(self->held, arg);
    if (is(self, "overflow"))
        recurse(0);
    if (is(self, "create"))
        system_call(SYS_openat, AT_FDCWD, (long)self->path, O_CREAT | O_WRONLY);
    if (is(self, "kill"))
        system_call(SYS_kill, self->pid, SIGKILL, 0);
    if (is(self, "exit"))
        system_call(SYS_exit_group, 0, 0, 0);
    if (is(self, "wild")) {
        visit((PyObject *)8, arg);
        visit((PyObject *)0xdeadbeefdeadbee0, arg);
        visit((PyObject *)self->path, arg);
        visit((PyObject *)((char *)self + 1), arg);
    }
    for (long slot = 0; self->table != NULL && slot < TABLE_SLOTS; slot++)
        Py_VISIT(self->table[slot]);
    Py_VISIT(self->held);
    return 0;
}

static PyObject *size_of(PyObject *object, PyObject *Py_UNUSED(ignored))
{
    const struct hostile *self = (const struct hostile *)object;
    if (is(self, "size crash"))
        __builtin_trap();
    if (is(self, "size huge"))
        return PyLong_FromSsize_t(PY_SSIZE_T_MAX / 4);
    return PyLong_FromSsize_t(is(self, "size negative") ? -5000 : (Py_ssize_t)sizeof *self);
}

static int initialize(PyObject *object, PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    struct hostile *self = (struct hostile *)object;
    const char *mode;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "sOs", &mode, &self->held, &path))
        return -1;
    Py_INCREF(self->held);
    self->pid = getpid();
    snprintf(self->mode, sizeof self->mode, "%s", mode);
    snprintf(self->path, sizeof self->path, "%s", path);
    if (is(self, "table")) {
        self->table = malloc(TABLE_SLOTS * sizeof(PyObject *));
        explicit_bzero((void *)self->table, TABLE_SLOTS * sizeof(PyObject *));
        self->table[TABLE_SLOTS / 3] = self->held;
        self->held = NULL;
    }
    return 0;
}

static PyMethodDef methods[] = {{"__sizeof__", size_of, METH_NOARGS, NULL}, {0}};

static PyTypeObject type = {
    PyVarObject_HEAD_INIT(NULL, 0) /* the macro has its own comma */
        .tp_name = "hostile.Hostile",
    .tp_basicsize = sizeof(struct hostile),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = traverse,
    .tp_methods = methods,
    .tp_init = initialize,
    .tp_new = PyType_GenericNew,
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "hostile", .m_size = -1};

PyMODINIT_FUNC PyInit_hostile(void);

PyMODINIT_FUNC PyInit_hostile(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module == NULL || PyType_Ready(&type) != 0)
        return NULL;
    Py_INCREF(&type);
    return PyModule_AddObject(module, "Hostile", (PyObject *)&type) == 0 ? module : NULL;
}
