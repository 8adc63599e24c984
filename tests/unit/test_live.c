/* Reading the frames of a real interpreter that is not stopped, with no image, against what it says
 * of them itself. The interpreters are the arguments; without any, it is the system's. */
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/format.h"
#include "dumper/cpython/code.h"
#include "dumper/cpython/scalars.h"
#include "dumper/cpython/state.h"
#include "dumper/process/process.h"
#include "tests/unit/unit.h"

#define PATIENCE_SECONDS 120.0
#define MOST_FRAMES 100

/* It writes its stack, closes its output and waits, all on one line. */
static char program[] =
    "import os, sys\n"
    "def describe(frame):\n"
    "    if frame is None: return ''\n"
    "    code = frame.f_code\n"
    "    place = '%s %s:%d ' % (code.co_name, code.co_filename, frame.f_lineno)\n"
    "    return place + ','.join(code.co_varnames) + ';' + describe(frame.f_back)\n"
    "def wait(ticket):\n"
    "    os.write(1, describe(sys._getframe()).encode()); os.close(1); os.read(0, 1)\n"
    "def produce(count, größe):\n"
    "    yield wait(count)\n"
    "next(produce(1, 2))\n";

struct child {
    char *interpreter;
    pid_t pid;
    int input; /* it ends when this is closed */
    struct text told;
};

static void child_start(struct child *child)
{
    int input[2];
    int output[2];
    assert_int_equal(pipe2(input, O_CLOEXEC), 0);
    assert_int_equal(pipe2(output, O_CLOEXEC), 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    char *const arguments[] = {child->interpreter, "-IS", "-Xutf8", "-c", program, NULL};
    assert_int_equal(posix_spawn(&child->pid, arguments[0], &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    child->input = input[1];
    close(input[0]);
    close(output[1]);
    assert_true(file_read_rest(output[0], MIB, &child->told));
    close(output[0]);
    struct process_status status;
    for (double until = clock_now() + PATIENCE_SECONDS;
         process_read_status("/proc", child->pid, &status) && status.state != 'S';
         clock_sleep(1e-3))
        assert_true(clock_now() < until);
}

static int child_end(void **state)
{
    struct child *child = *state;
    if (child->pid != 0) {
        close(child->input);
        waitpid(child->pid, NULL, 0);
    }
    text_free(&child->told);
    return 0;
}

static void append_str(const struct python *python, uint64_t object, struct text *text)
{
    struct str str;
    assert_true(str_read(python, object, &str));
    str_append(&str, 100, text);
}

static void describe_frame(const struct python *python, uint64_t frame, uint64_t code,
                           struct text *text)
{
    append_str(python, code_name(python, code), text);
    text_append(text, " ");
    append_str(python, code_file(python, code), text);
    text_printf(text, ":%u ", frame_line(python, frame, code));
    struct variables variables = code_variables(python, code);
    for (uint64_t slot = 0; slot < variables.count; slot++) {
        text_append(text, slot > 0 ? "," : "");
        append_str(python, variables_name(python, &variables, slot), text);
    }
    text_append(text, ";");
}

static void a_live_stack_is_read_as_cpython_gives_it(void **test_state)
{
    struct child *child = *test_state;
    child_start(child);
    assert_contains(text_string(&child->told), "produce <string>:10 count,größe;");

    struct error error;
    AUTO_PROCESS process = PROCESS_CLOSED;
    struct runtime runtime;
    if (!process_open(&process, child->pid, &error) ||
        !runtime_locate(&process.source, &runtime, &error))
        fail_msg("%s", error.cause);
    CLEANUP(space_close) struct space space = space_over_source(&process.source);
    struct python python = python_in(space, &runtime);
    CLEANUP(state_free) struct runtime_state state;
    assert_true(state_read(&state, &python, &error));
    assert_int_equal(state.threads.count, 1);

    AUTO_TEXT found = {0};
    uint64_t frame = thread_frame(&python, state.threads.items[0].address);
    for (int i = 0; frame != 0 && i < MOST_FRAMES; i++, frame = frame_caller(&python, frame)) {
        uint64_t code = frame_code(&python, frame);
        if (code != 0)
            describe_frame(&python, frame, code, &found);
        space_forget(&space);
    }
    assert_string_equal(text_string(&found), text_string(&child->told));
}

int main(int argc, char **argv)
{
    int failures = 0;
    for (int i = 1; i < MAX(argc, 2); i++) {
        struct child child = {.interpreter = argc > 1 ? argv[i] : "/usr/bin/python3"};
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_prestate_setup_teardown(a_live_stack_is_read_as_cpython_gives_it, NULL,
                                                     child_end, &child),
        };
        failures += cmocka_run_group_tests_name(child.interpreter, tests, NULL, NULL);
    }
    return failures != 0;
}
