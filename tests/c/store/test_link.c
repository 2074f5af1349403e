/* Reaching a real Redis: passwords, ACL users, TLS and Sentinel. */
#include <stdlib.h>

#include "support/live_rig.h"

#define OPTIONS(...) ((sw_redis_options){.size = sizeof(sw_redis_options), __VA_ARGS__})

static void run_shell(rig *r, const char *script)
{
    const char *argv[] = {"bash", "-ec", script, "bash", scratch_path(r->dir, "."), NULL};
    pid_t shell = background_start(argv, scratch_path(r->dir, "shell.log"));
    if (background_stop(&shell, 0) != 0)
        fail_msg("%s", scratch_read(r->dir, "shell.log"));
}

static sw_status write_once(sw_redis *client)
{
    bool intact;
    sw_status status = sw_redis_begin(client, &intact);
    const sw_serve_heartbeat heartbeat = {.wall_s = sw_wall_s()};
    return status == SW_OK ? sw_redis_commit(client, &heartbeat) : status;
}

/* An empty `problem` stands for success. A starved server may time out first. */
static void assert_write_gives(sw_redis_options options, const char *problem)
{
    sw_redis *client;
    assert_int_equal(sw_redis_new(&options, &client), SW_OK);
    const char *got;
    double until_s = sw_wall_s() + PATIENCE_S;
    do
        got = write_once(client) == SW_OK ? "" : sw_redis_problem(client);
    while (strstr(got, "timed out") && sw_wall_s() < until_s);
    assert_contains(got, problem);
    if (!*problem)
        assert_string_equal(got, "");
    assert_null(strstr(got, "secret"));
    sw_redis_free(client);
}

static void test_bad_options_name_their_cause(void **state)
{
    scratch *dir = *state;
    const char *absent = scratch_path(dir, "absent"), *empty = scratch_write(dir, "empty", "\n");
    const struct {
        sw_redis_options options;
        const char *cause; /* NULL for none. */
    } rows[] = {
        {OPTIONS(.address = "redis:6379"), NULL},
        {OPTIONS(.address = "[::1]:65535,b:1", .sentinel_master = "m"), NULL},
        {OPTIONS(.address = NULL), "HOST:PORT"},
        {OPTIONS(.address = "redis"), "HOST:PORT"},
        {OPTIONS(.address = "redis:"), "HOST:PORT"},
        {OPTIONS(.address = ":6379"), "HOST:PORT"},
        {OPTIONS(.address = "redis:0"), "HOST:PORT"},
        {OPTIONS(.address = "a:65536"), "HOST:PORT"},
        {OPTIONS(.address = "a:99999999999"), "HOST:PORT"},
        {OPTIONS(.address = "a:-1"), "HOST:PORT"},
        {OPTIONS(.address = "::1:6379"), "HOST:PORT"},
        {OPTIONS(.address = "redis://u:secret@a:1"), "HOST:PORT"},
        {OPTIONS(.address = "a:1,", .sentinel_master = "m"), "HOST:PORT"},
        {OPTIONS(.address = "a:1,b:1"), "name of their master"},
        {OPTIONS(.address = "a:1", .sentinel_password_file = empty), "name of their master"},
        {OPTIONS(.address = "a:1", .username = "u"), "needs a password"},
        {OPTIONS(.address = "a:1", .password_file = absent), "No such file"},
        {OPTIONS(.address = "a:1", .password_file = empty), "is empty"},
        {OPTIONS(.address = "a:1", .ca_file = empty), "TLS is off"},
        {OPTIONS(.address = "a:1", .tls = true, .cert_file = empty), "its key"},
        {OPTIONS(.address = "a:1", .tls = true, .ca_file = absent), "No such file"},
        {OPTIONS(.address = "a:1", .tls = true, .ca_file = empty), "certificate authority"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char problem[SW_PROBLEM_SIZE] = "";
        sw_status status = sw_redis_options_check(&rows[i].options, problem);
        if (status != (rows[i].cause ? SW_EINVAL : SW_OK) || strstr(problem, "secret") ||
            (rows[i].cause && !strstr(problem, rows[i].cause)))
            fail_msg("row %zu: %s", i, problem);
    }
}

static void test_passwords_and_users(void **state)
{
    rig *r = *state;
    const char *at = r->redis.address;
    assert_write_gives(OPTIONS(.address = at, .password = "secret"), "it has none");
    redis_do(&r->redis, "CONFIG SET requirepass %s", "a secret");
    redis_do(&r->redis, "ACL SETUSER keyless on >secret +@all");
    redis_do(&r->redis, "ACL SETUSER reader on >secret ~* +@all -set");
    assert_write_gives(OPTIONS(.address = at), "needs a password");
    assert_write_gives(OPTIONS(.address = at, .password = "secret"), "WRONGPASS");
    assert_write_gives(OPTIONS(.address = at, .username = "who", .password = "secret"),
                       "WRONGPASS");
    assert_write_gives(OPTIONS(.address = at, .username = "keyless", .password = "secret"),
                       "NOPERM");
    assert_write_gives(OPTIONS(.address = at, .username = "reader", .password = "secret"), "'set'");
    assert_write_gives(OPTIONS(.address = at, .password = "a secret"), "");

    /* This server quotes the arguments of a command that it does not know. */
    redis_server_kill(&r->redis);
    redis_server_start_with(&r->redis, "rename-command AUTH \"\"", false);
    assert_write_gives(OPTIONS(.address = at, .password = "secret"), "the password was refused");
}

static void test_a_password_file_may_be_replaced(void **state)
{
    rig *r = *state;
    redis_do(&r->redis, "CONFIG SET requirepass new");
    r->link.password_file = scratch_write(r->dir, "password", "old\n");
    rig_open_store(r);
    assert_eventually(strstr(sw_store_check(r->store).problem, "WRONGPASS"));
    scratch_write(r->dir, "password", "new\r\n");
    assert_eventually(sw_store_check(r->store).connected);
}

static void test_the_acl_in_the_docs_is_enough(void **state)
{
    rig *r = *state;
    run_shell(r, "grep '^user sunward' docs/reference/redis.md >\"$1/users\"");
    redis_server_kill(&r->redis);
    redis_server_start_with(&r->redis, scratch_read(r->dir, "users"), false);
    r->link.password = "PASSWORD";

    sw_redis *serve;
    bool intact;
    const sw_serve_heartbeat heartbeat = {
        .wall_s = sw_wall_s(), .publisher = 1, .runs_sequence = 1};
    sw_site site = SW_SITE_INIT;
    site.name = "a";
    const sw_node_model model = sw_model_estimate(4, 8);
    r->link.username = "sunward-serve";
    for (int run = 0; run < 2; run++) { /* The second clears what the first has left. */
        assert_int_equal(sw_redis_new(&r->link, &serve), SW_OK);
        assert_int_equal(sw_redis_begin(serve, &intact), SW_OK);
        sw_redis_put_clock(serve, &(sw_clock){1, 1, 1});
        sw_redis_put_site(serve, &site, &heartbeat);
        sw_redis_put_node_type(serve, "t", &model);
        sw_redis_put_metered_node(serve, &(sw_node){sizeof(sw_node), "a-1", "a", .cpu = 1});
        sw_redis_put_feed(serve, &(sw_feed_report){"f", "uk"});
        sw_redis_remove_runs(serve, 1, 1);
        sw_redis_put_runs(serve, 1, "g", &(sw_run){1, 1}, 1);
        assert_int_equal(sw_redis_commit(serve, &heartbeat), SW_OK);
        sw_redis_free(serve);
    }

    r->link.username = "sunward-scheduler";
    rig_open_store(r);
    sw_store_lead(r->store);
    rig_put_node(r, "a-1", "a", "t", 4);
    rig_put_stay(r, "n/p", "a-1", 1, 100, NULL);
    const sw_hold hold = {.uid = "held", .held = true};
    assert_int_equal(sw_store_put_hold(r->store, &(sw_held_pod){sizeof(sw_held_pod), &hold}),
                     SW_OK);
    rig_await_published(r);
    rig_end_stay(r, "n/p", 200);
    assert_int_equal(sw_store_remove_hold(r->store, "held"), SW_OK);

    sw_cluster *cluster;
    sw_store *controller;
    r->link.username = "sunward-controller";
    r->options.role = SW_STORE_CONTROLLER;
    assert_int_equal(sw_cluster_new(1, &cluster), SW_OK);
    assert_int_equal(sw_store_open(&r->options, cluster, &controller), SW_OK);
    sw_store_lead(controller);
    const sw_pod pod = {sizeof pod, "p", .owner = "o"};
    const sw_published_move move = {sizeof move, &pod, "a-1", sw_wall_s() + 3600};
    assert_int_equal(sw_store_put_move(controller, &move), SW_OK);
    assert_eventually(sw_store_move_state(controller, "p") == SW_MOVE_ACKNOWLEDGED);
    sw_store_close(controller);
    sw_cluster_free(cluster);

    rig_ask(r, "status", "--redis", r->redis.address, "--redis-username", "sunward-reader",
            "--redis-password-file", scratch_write(r->dir, "password", "PASSWORD"));
    redisReply *denials = redisCommand(r->redis.client, "ACL LOG");
    assert_true(denials->type == REDIS_REPLY_ARRAY && denials->elements == 0);
    freeReplyObject(denials);
    assert_write_gives(r->link, "NOPERM");
}

/* Makes ca.crt, and from it NAME.crt and NAME.key for each server, and for a client. */
static void issue_certificates(rig *r)
{
    run_shell(r, "cd \"$1\"\n"
                 "issue() { openssl req -x509 -newkey ed25519 -nodes -subj /CN=$1 -keyout $1.key"
                 " -out $1.crt \"${@:2}\"; }\n"
                 "sign() { issue $1 -CA ca.crt -CAkey ca.key -addext subjectAltName=$2; }\n"
                 "issue ca; issue other-ca; sign client DNS:client.test\n"
                 "sign by-address IP:127.0.0.1; sign by-name DNS:localhost\n"
                 "openssl pkey -in client.key -aes128 -passout pass:secret -out locked.key");
}

/* The test's own client keeps the plain port, and `tls` lends the other. */
static char *tls_config(rig *r, const redis_server *tls, const char *certificate, const char *more)
{
    const char *dir = scratch_path(r->dir, ".");
    return must_format("tls-port %d\ntls-cert-file %s/%s.crt\ntls-key-file %s/%s.key\n"
                       "tls-ca-cert-file %s/ca.crt\n%s",
                       tls->port, dir, certificate, dir, certificate, dir, more);
}

static void restart_with_tls(rig *r, const redis_server *tls, const char *certificate,
                             const char *more)
{
    char *config = tls_config(r, tls, certificate, more);
    redis_server_kill(&r->redis);
    redis_server_start_with(&r->redis, config, false);
    redis_do(&r->redis, "PING");
    free(config);
}

static void test_tls(void **state)
{
    rig *r = *state;
    issue_certificates(r);
    redis_server tls = redis_server_reserve(r->dir);
    char by_name[32];
    snprintf(by_name, sizeof by_name, "localhost:%d", tls.port);
    const char *ca = scratch_path(r->dir, "ca.crt"), *other = scratch_path(r->dir, "other-ca.crt");

    restart_with_tls(r, &tls, "by-name", "tls-auth-clients no");
    assert_write_gives(OPTIONS(.address = by_name, .tls = true, .ca_file = ca), "");
    assert_write_gives(OPTIONS(.address = tls.address, .tls = true, .ca_file = ca), "mismatch");
    assert_write_gives(OPTIONS(.address = by_name, .tls = true, .ca_file = other),
                       "certificate is refused");
    assert_write_gives(OPTIONS(.address = by_name, .tls = true), "certificate is refused");
    assert_write_gives(OPTIONS(.address = by_name), "does it need TLS?");

    restart_with_tls(r, &tls, "by-address", "tls-auth-clients yes");
    assert_write_gives(OPTIONS(.address = by_name, .tls = true, .ca_file = ca), "mismatch");
    r->link = OPTIONS(.address = tls.address, .tls = true, .ca_file = ca);
    assert_write_gives(r->link, "certificate");

    char problem[SW_PROBLEM_SIZE];
    r->link.cert_file = scratch_path(r->dir, "client.crt");
    r->link.key_file = scratch_path(r->dir, "locked.key");
    assert_int_equal(sw_redis_options_check(&r->link, problem), SW_EINVAL);
    r->link.key_file = scratch_path(r->dir, "ca.key");
    assert_int_equal(sw_redis_options_check(&r->link, problem), SW_EINVAL);
    assert_contains(problem, "mismatch");
    r->link.key_file = scratch_path(r->dir, "client.key");
    rig_ask(r, "status", "--redis", tls.address, "--redis-tls", "--redis-ca-file", ca,
            "--redis-cert-file", r->link.cert_file, "--redis-key-file", r->link.key_file);

    /* Far more than a TLS record or a socket's buffer, written and then read back. */
    rig_open_store(r);
    for (int i = 0; i < 3000; i++) {
        char pod[32];
        snprintf(pod, sizeof pod, "many/%d", i);
        rig_put_stay(r, pod, "a-1", 1, 100, &sample_decision);
    }
    sw_store_lead(r->store);
    rig_await_published(r);
    rig_open_store(r);
    sw_store_lead(r->store);
    assert_eventually(sw_store_check(r->store).stays == 3000);
    redis_server_release(&tls);
}

static bool says(const redis_server *server, const char *command, const char *text)
{
    redisReply *reply = redisCommand(server->client, command);
    bool found = reply && reply->str && strstr(reply->str, text);
    freeReplyObject(reply);
    return found;
}

/* Its timers are long, so that it fails over only when it is told to. */
static void start_sentinel(redis_server *sentinel, const redis_server *master, const char *more)
{
    char *config = must_format("sentinel monitor m 127.0.0.1 %d 1\n"
                               "sentinel down-after-milliseconds m 600000\n%s",
                               master->port, more);
    redis_server_start_with(sentinel, config, true);
    free(config);
}

static void test_a_writer_leaves_a_master_that_was_voted_out(void **state)
{
    rig *r = *state;
    redis_server next = redis_server_reserve(r->dir), sentinel = redis_server_reserve(r->dir);
    redis_server dead = redis_server_reserve(r->dir);
    redis_server_start(&next);
    start_sentinel(&sentinel, &r->redis, "");
    char *addresses = must_format("%s,%s", dead.address, sentinel.address);
    const sw_redis_options options = OPTIONS(.address = addresses, .sentinel_master = "m");
    sw_redis *client;
    assert_int_equal(sw_redis_new(&options, &client), SW_OK);
    assert_eventually(write_once(client) == SW_OK);
    assert_int_equal(redis_do(&r->redis, "DEL %s", SW_REDIS_PREFIX "serve"), 1);

    /* As in a partition: the old master does not know, and takes writes. */
    redis_do(&sentinel, "SENTINEL REMOVE m");
    redis_do(&sentinel, "SENTINEL MONITOR m 127.0.0.1 %d 1", next.port);
    assert_eventually(write_once(client) == SW_OK);
    assert_int_equal(redis_do(&r->redis, "DBSIZE"), 0);
    assert_int_equal(redis_do(&next, "DBSIZE"), 1);

    /* The sentinel is behind, and names a replica. */
    redis_do(&next, "REPLICAOF 127.0.0.1 %d", dead.port);
    assert_int_equal(write_once(client), SW_EIO);
    assert_write_gives(options, "it is not the master");
    assert_write_gives(OPTIONS(.address = next.address), "it is a replica");
    redis_do(&next, "REPLICAOF NO ONE");
    assert_eventually(write_once(client) == SW_OK);

    assert_write_gives(OPTIONS(.address = sentinel.address, .sentinel_master = "x"),
                       "no master named x");
    redis_server_release(&sentinel);
    assert_int_equal(write_once(client), SW_OK);
    sw_redis_free(client);
    free(addresses);
    redis_server_release(&next);
    redis_server_release(&dead);
}

static void test_a_store_follows_a_failover(void **state)
{
    rig *r = *state;
    redis_server replica = redis_server_reserve(r->dir), sentinel = redis_server_reserve(r->dir);
    redis_do(&r->redis, "CONFIG SET repl-diskless-sync-delay 0");
    redis_server_start(&replica);
    redis_do(&replica, "REPLICAOF 127.0.0.1 %d", r->redis.port);
    assert_eventually(says(&replica, "INFO replication", "master_link_status:up"));
    start_sentinel(&sentinel, &r->redis, "requirepass secret");
    redis_do(&sentinel, "AUTH secret");
    assert_eventually(says(&sentinel, "INFO sentinel", "slaves=1"));
    r->link = OPTIONS(.address = sentinel.address, .sentinel_master = "m");
    assert_write_gives(r->link, "needs a password");
    r->link.sentinel_password_file = scratch_write(r->dir, "password", "secret");

    rig_open_store(r);
    sw_store_lead(r->store);
    rig_put_stay(r, "n/before", "a-1", 1, 100, NULL);
    rig_await_published(r);
    redis_server_kill(&r->redis);
    rig_put_stay(r, "n/during", "a-1", 1, 100, NULL);
    assert_eventually(says(&sentinel, "SENTINEL FAILOVER m", "OK"));
    sw_redis_free(r->client);
    assert_int_equal(sw_redis_new(&r->link, &r->client), SW_OK);
    rig_await_published(r);
    /* The sentinel has hung up on the new master's clients. */
    assert_int_equal(redisReconnect(replica.client), REDIS_OK);
    assert_int_equal(redis_do(&replica, "ZCARD %s", SW_REDIS_PREFIX "stays"), 2);
    redis_server_release(&replica);
    redis_server_release(&sentinel);
}

static void test_sentinel_over_tls(void **state)
{
    rig *r = *state;
    issue_certificates(r);
    redis_server tls = redis_server_reserve(r->dir), sentinel = redis_server_reserve(r->dir);
    redis_server sentinel_tls = redis_server_reserve(r->dir);
    restart_with_tls(r, &tls, "by-address", "tls-auth-clients no");
    char *config =
        tls_config(r, &sentinel_tls, "by-address", "tls-auth-clients no\ntls-replication yes");
    start_sentinel(&sentinel, &tls, config);
    free(config);
    redis_do(&sentinel, "PING");
    assert_write_gives(OPTIONS(.address = sentinel_tls.address, .sentinel_master = "m", .tls = true,
                               .ca_file = scratch_path(r->dir, "ca.crt")),
                       "");
    redis_server_release(&sentinel);
    redis_server_release(&sentinel_tls);
    redis_server_release(&tls);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_bad_options_name_their_cause),
        rig_test(test_passwords_and_users),
        rig_test(test_a_password_file_may_be_replaced),
        rig_test(test_the_acl_in_the_docs_is_enough),
        rig_test(test_tls),
        rig_test(test_a_writer_leaves_a_master_that_was_voted_out),
        rig_test(test_a_store_follows_a_failover),
        rig_test(test_sentinel_over_tls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
