#include "dumper/process/proxy.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "common/format.h"

/* The child sends one of these bytes. The parent answers the first with a `struct news` that the
 * process is frozen, if it could be, and in any case with one that it runs again. */
enum request {
    REQUEST_STOP,
    REQUEST_RESUME,
};

struct news {
    bool is_frozen; /* then the threads' registers follow */
    size_t threads;
    double deadline;
    bool ok;
    double seconds;
    struct error error;
};

static bool transmit(int socket, const void *bytes, size_t length)
{
    return length == 0 || send(socket, bytes, length, MSG_NOSIGNAL) == (ssize_t)length;
}

static bool receive(int socket, void *bytes, size_t length)
{
    ssize_t got = 1;
    for (size_t done = 0; done < length && got > 0; done += (size_t)got)
        got = recv(socket, (char *)bytes + done, length - done, 0);
    return got > 0;
}

static bool ask(int socket, enum request request)
{
    return transmit(socket, &(uint8_t){request}, 1);
}

bool proxy_freeze(struct proxy *proxy, struct freeze *freeze, struct error *error)
{
    const int socket = proxy->socket;
    struct news news = {0};
    bool in_touch =
        (proxy->is_granted || ask(socket, REQUEST_STOP)) && receive(socket, &news, sizeof news);
    proxy->is_granted = false;
    bool ok = false;
    if (in_touch && news.is_frozen) {
        vec_threads *threads = &freeze->threads;
        vec_reserve(threads, news.threads);
        threads->count = news.threads;
        freeze->deadline = news.deadline;
        ok = receive(socket, threads->items, threads->count * vec_item_size(threads)) &&
             freeze->while_frozen(freeze, error);
        in_touch = ask(socket, REQUEST_RESUME) && receive(socket, &news, sizeof news);
    }
    if (!in_touch)
        return error_set(error, "the process that pauses process %d has gone",
                         freeze->process->pid);
    freeze->seconds = news.seconds;
    if (!news.ok)
        *error = news.error;
    return news.ok && ok;
}

/* A child that was late sends its word to resume when the pause is long over. */
bool proxy_take_request(int socket, bool *wants_pause)
{
    uint8_t request;
    bool is_open = receive(socket, &request, 1);
    *wants_pause = is_open && request == REQUEST_STOP;
    return is_open;
}

static bool wait_for_child(const struct freeze *freeze, struct error *error)
{
    struct grant *grant = freeze->context;
    const vec_threads *threads = &freeze->threads;
    struct news news = {true, threads->count, .deadline = freeze->deadline};
    if (!transmit(grant->socket, &news, sizeof news) ||
        !transmit(grant->socket, threads->items, threads->count * vec_item_size(threads)))
        return error_system(error, errno, "cannot reach the process that copies");
    struct pollfd awaited[] = {{grant->socket, POLLIN, 0}, {grant->interruption, POLLIN, 0}};
    while (clock_now() <= freeze->deadline) {
        int milliseconds = (int)MIN((freeze->deadline - clock_now()) * 1e3 + 1, 1e3);
        if (poll(awaited, COUNT_OF(awaited), MAX(milliseconds, 0)) <= 0)
            continue;
        if (awaited[0].revents == 0 && kill(grant->child, SIGKILL) == 0)
            grant->child = 0;
        /* A child that has given up at the deadline leaves the error to us. */
        return clock_now() <= freeze->deadline;
    }
    return false;
}

bool proxy_grant(struct grant grant, struct process *process, double limit)
{
    struct freeze freeze = {process, limit, wait_for_child, .context = &grant};
    struct news news = {0};
    news.ok = freeze_run(&freeze, &news.error);
    news.seconds = freeze.seconds;
    vec_free(&freeze.threads);
    transmit(grant.socket, &news, sizeof news);
    return grant.child != 0;
}
