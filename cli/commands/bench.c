/* bench: each point of a sweep is a job for the supervisor, with timing as its last stage. */
#include "bench/compare.h"
#include "bench/results.h"
#include "commands/commands.h"
#include "files.h"
#include "output.h"
#include "process.h"
#include "runner/supervisor.h"

#include <stdlib.h>
#include <string.h>

static cul_status verify_and_time(const options *given, cul_run *run, const cul_execute_desc *execute, text *record,
                                  cul_error *err) {
    cul_bench_info info = {.size = sizeof info};
    cul_status status = cul_run_bench(run,
                                      CUL_DESC(cul_bench_desc, .seconds = given->seconds, .noise = given->noise / 100,
                                               .report = execute->report, .cancel = execute->cancel,
                                               .on_progress = execute->on_progress, .user = execute->user),
                                      &info, err);
    if (!status && info.passed)
        text_add_bytes(record, &info, sizeof info);
    return status;
}

static void take_result(point *each) {
    const text *record = &each->result.parts[PART_RECORD];
    if (each->result.status == CUL_OK && record->length == sizeof each->info) {
        memcpy(&each->info, record->data, sizeof each->info);
        each->state = POINT_TIMED;
    } else {
        each->state = each->result.rule == CUL_RULE_REQUIRE ? POINT_SKIPPED : POINT_FAILED;
    }
}

static bool would_fail_every_point(const job_result *result) {
    static const cul_rule rules[] = {CUL_RULE_NO_DRIVER,    CUL_RULE_STUB_DRIVER, CUL_RULE_NO_DEVICE,
                                     CUL_RULE_JOB_ENCODING, CUL_RULE_JOB_SYNTAX,  CUL_RULE_JOB_VERSION,
                                     CUL_RULE_KEY_UNKNOWN};
    for (size_t i = 0; i < COUNT(rules); i++)
        if (rules[i] == result->rule)
            return true;
    return result->rule == CUL_RULE_NAME_UNKNOWN && !result->position.line; /* the name is that in a --set */
}

static text copy_of(const text *original) {
    text copy = {0};
    text_add_bytes(&copy, text_string(original), original->length);
    return copy;
}

/* What the point before has already said is not said again, and of the points that pass only the first says so. */
static void narrate(const sweep *all, const point *each, bool verbose) {
    const point *earlier = each;
    while (earlier > all->points && (--earlier)->state == POINT_SKIPPED)
        continue;
    const text *parts = each->result.parts;
    bool is_news = earlier == each ||
                   strcmp(text_string(&earlier->result.parts[PART_PROBLEMS]), text_string(&parts[PART_PROBLEMS])) != 0;
    bool has_results = each->state == POINT_FAILED && !each->result.rule;
    if (each->state == POINT_TIMED)
        has_results = !sweep_best(&(sweep){.points = all->points, .count = (size_t)(each - all->points)});
    if (each->state == POINT_SKIPPED && all->count > 1 && !verbose)
        return;
    text problems = verbose || is_news ? copy_of(&parts[PART_PROBLEMS]) : (text){0};
    text results = verbose || has_results || all->count == 1 ? copy_of(&parts[PART_RESULTS]) : (text){0};
    text heading = {0};
    if (all->count > 1 && (problems.length || results.length)) {
        text_add(&heading, "at ");
        add_settings(&heading, each->set);
        text_add(&heading, ":\n");
    }
    (problems.length ? output_aside : output_results)(&heading);
    output_aside(&problems);
    output_results(&results);
}

static void visit_points(supervisor *boss, sweep *all, bool verbose) {
    for (size_t i = 0; i < all->count && !process_is_interrupted() && !output_is_broken(); i++) {
        point *each = &all->points[i];
        text label = {0};
        if (all->count > 1) {
            text_add(&label, "%zu/%zu ", i + 1, all->count);
            add_settings(&label, each->set);
            text_add(&label, ": ");
        }
        boss->label = text_string(&label);
        supervisor_run(boss, i, &each->result);
        boss->label = NULL;
        text_free(&label);
        take_result(each);
        narrate(all, each, verbose);
        if (would_fail_every_point(&each->result))
            return;
    }
}

static cul_status conclude(sweep *done, const options *given) {
    cul_status status = process_is_interrupted() ? CUL_INTERRUPTED : CUL_OK;
    for (const point *each = done->points; each < done->points + done->count; each++)
        if (each->state != POINT_SKIPPED || done->count == 1)
            status = worse(status, each->result.status);
    baseline_judge(done, given);
    bool any_timed = sweep_best(done) != NULL;
    text said = {0};
    if (any_timed || (done->count > 1 && done->points[1].state != POINT_WAITING))
        add_table(&said, done);
    output_results(&said);
    add_json(output_document(), done);
    if (!status && !any_timed)
        status = output_fail(CUL_RULE_REQUIRE, "\"require\" skips all %zu points; --verbose says why", done->count);
    if (given->baseline)
        status = worse(status, baseline_report(done, given));
    if (given->csv && any_timed) { /* an earlier file is worth more than one with no timings */
        add_csv(&said, done);
        status = worse(status, write_file(given->csv, said.data, said.length, true));
        text_free(&said);
    }
    return status;
}

static cul_status run_sweep(const options *given, sweep *all, const job_source *job) {
    job_source *sources = must(calloc(all->count, sizeof *sources));
    for (size_t i = 0; i < all->count; i++)
        sources[i] = (job_source){job->path, job->content, all->points[i].set};
    job_batch batch = {given, sources, all->count, verify_and_time};
    supervisor boss;
    all->job = job->path;
    process_catch_interrupts();
    supervisor_open(&boss, &batch, NULL);
    visit_points(&boss, all, given->verbose);
    cul_status status = conclude(all, given);
    status = supervisor_finish(&boss, status);
    free(sources);
    return status;
}

static cul_status check_flags(const options *given) {
    if (options_shmem(given) == CUL_SHMEM_NVSHMEM)
        return output_fail(CUL_RULE_BENCH, "a job on NVSHMEM cannot be timed, since its ranks meet through their hosts "
                                           "and share no clock; time it with --shmem builtin");
    if (given->devices.simulated)
        return output_fail(CUL_RULE_DEVICE_FEATURE, "the simulator cannot be timed, since its speed says nothing of a "
                                                    "GPU's; 'culaunch run --device sim' verifies a job there");
    if (given->tolerance > 0 && !given->baseline)
        return output_fail(CUL_RULE_USAGE, "--tolerance has no --baseline to apply to");
    if (given->csv && is_same_file(given->csv, given->operands.items[0]))
        return output_fail(CUL_RULE_USAGE, "--csv %s would replace the job; name another file", given->csv);
    return CUL_OK;
}

static cul_status bench(const options *given) {
    sweep all;
    job_source job = {0};
    cul_baseline *baseline = NULL;
    cul_status status = sweep_create(&given->set, &all);
    if (!status)
        status = check_flags(given);
    if (!status && given->baseline)
        status = baseline_match(given->baseline, &all, &baseline);
    if (!status)
        status = job_source_open(given, given->operands.items[0], &job);
    if (!status)
        status = run_sweep(given, &all, &job);
    text_free(&job.content);
    cul_baseline_destroy(baseline);
    sweep_free(&all);
    return status;
}

const command bench_command = {
    .name = "bench",
    .operands = "JOB",
    .least_operands = 1,
    .most_operands = 1,
    .groups = TAKES_BENCH | TAKES_DEVICE | TAKES_TARGET | TAKES_PLAN | TAKES_RUN,
    .summary = "verify a job, then time it on a GPU",
    .details = "Verifies the job and then times it: cold (with L2 cleared), warm, and as a graph.\n"
               "A list in --set sweeps over its values, and several lists over all their combinations:\n"
               "\n"
               "  culaunch bench job.json --set block=128,256,512 --set t=half,float --csv today.csv\n"
               "\n"
               "Each point is verified. The job's \"require\" skips points, and one that fails does not\n"
               "end the sweep. \"bench\": {\"bytes\": ..., \"flops\": ...} in the job gives GB/s and GFLOP/s.\n",
    .run = bench,
};
