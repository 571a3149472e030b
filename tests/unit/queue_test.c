/* The queue between threads. */
#include "base/queue.h"
#include "base/thread.h"
#include "base/time.h"
#include "unit.h"

#define MESSAGES 20000

static void put_text(struct zt_queue *queue, const char *text)
{
    struct zt_error err;
    assert_true(zt_queue_put(queue, zt_bytes_text(text), &err));
}

static void assert_next(struct zt_queue *queue, struct zt_inbox *inbox, const char *text)
{
    struct zt_bytes message;
    struct zt_error err;
    assert_int_equal(zt_queue_take(queue, inbox, &message, &err), ZT_STEP_ITEM);
    assert_true(zt_bytes_equal(message, zt_bytes_text(text)));
}

UNIT_TEST(what_was_queued_comes_before_the_first_failure)
{
    struct zt_queue *queue = zt_queue_new(100);
    ZT_LOCAL_INBOX(inbox);
    struct zt_bytes message;
    struct zt_error err;
    put_text(queue, "one");
    put_text(queue, "");
    zt_queue_close(queue, NULL);
    assert_false(zt_queue_put(queue, LITERAL_BYTES("late"), &err));
    assert_int_equal(err.kind, ZT_STOPPED);
    assert_true(zt_queue_went_well(queue, &err));

    zt_queue_close(queue, &(struct zt_error){.kind = ZT_DISK_FULL});
    zt_queue_close(queue, &(struct zt_error){.kind = ZT_FAILED});
    assert_false(zt_queue_put(queue, LITERAL_BYTES("late"), &err));
    assert_int_equal(err.kind, ZT_DISK_FULL);
    assert_next(queue, &inbox, "one");
    assert_next(queue, &inbox, "");
    err.kind = ZT_USAGE;
    assert_int_equal(zt_queue_take(queue, &inbox, &message, &err), ZT_STEP_ERROR);
    assert_int_equal(err.kind, ZT_DISK_FULL);
    zt_queue_free(queue);
}

UNIT_TEST(awaiting_tells_an_idle_queue_from_a_short_or_closed_one)
{
    struct zt_queue *queue = zt_queue_new(100);
    ZT_LOCAL_INBOX(inbox);
    assert_false(zt_queue_await(queue, 1, 1));
    put_text(queue, "short");
    assert_true(zt_queue_await(queue, 100, 1));
    assert_next(queue, &inbox, "short");
    zt_queue_close(queue, NULL);
    assert_true(zt_queue_await(queue, 100, 3600 * ZT_SECOND));
    zt_queue_free(queue);
}

static void *count_up(void *queue)
{
    struct zt_error err;
    uint32_t number = 1;
    while (number <= MESSAGES && zt_queue_put(queue, zt_bytes_of(&number, sizeof number), &err)) {
        number++;
    }
    zt_queue_close(queue, NULL);
    return NULL;
}

struct taker {
    struct zt_queue *queue;
    uint64_t sum;
    size_t most_held;
    bool is_out_of_order;
};

static void *take_all(void *context)
{
    struct taker *taker = context;
    ZT_LOCAL_INBOX(inbox);
    struct zt_error err;
    for (uint32_t number, last = 0;
         zt_queue_take_item(taker->queue, &inbox, &number, sizeof number, &err) == ZT_STEP_ITEM;
         last = number) {
        taker->sum += number;
        taker->is_out_of_order |= number <= last;
        taker->most_held = ZT_MAX(taker->most_held, inbox.messages.size);
    }
    return NULL;
}

UNIT_TEST(two_takers_get_each_message_once_and_never_more_than_fits)
{
    static const size_t capacities[] = {ZT_QUEUE_ONE_MESSAGE, 1000};
    for (size_t i = 0; i < ZT_COUNT(capacities); i++) {
        struct zt_queue *queue = zt_queue_new(capacities[i]);
        struct taker a = {.queue = queue};
        struct taker b = a;
        pthread_t threads[] = {zt_thread_start("a", take_all, &a),
                               zt_thread_start("b", take_all, &b)};
        count_up(queue);
        pthread_join(threads[0], NULL);
        pthread_join(threads[1], NULL);
        assert_int_equal(a.sum + b.sum, (uint64_t)MESSAGES * (MESSAGES + 1) / 2);
        assert_false(a.is_out_of_order || b.is_out_of_order);
        assert_true(ZT_MAX(a.most_held, b.most_held) <= capacities[i] + sizeof(uint32_t));
        zt_queue_free(queue);
    }
}

UNIT_TEST(closing_frees_a_thread_that_waits_for_room)
{
    struct zt_queue *queue = zt_queue_new(ZT_QUEUE_ONE_MESSAGE);
    pthread_t thread = zt_thread_start("put", count_up, queue);
    assert_true(zt_queue_await(queue, 1, 3600 * ZT_SECOND));
    zt_queue_close(queue, NULL);
    pthread_join(thread, NULL);
    struct taker taker = {.queue = queue};
    take_all(&taker);
    assert_int_equal(taker.sum, 1);
    zt_queue_free(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_was_queued_comes_before_the_first_failure),
        cmocka_unit_test(awaiting_tells_an_idle_queue_from_a_short_or_closed_one),
        cmocka_unit_test(two_takers_get_each_message_once_and_never_more_than_fits),
        cmocka_unit_test(closing_frees_a_thread_that_waits_for_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
