/* The training loop: batches, the rate's schedule, updates, validation and stopping. */
#include "network/gradient.h"
#include "platform/random.h"
#include "platform/subnormals.h"
#include "platform/trace.h"

#define ADAM_EPSILON 1e-8
#define PI 3.14159265358979323846

enum {
    SLICE_PARAMETERS = 2048, /* fewer are not worth another core's update */
    SHUFFLE_ROWS = 1 << 16,  /* shuffled between two looks at the stop flag */
};

typedef struct {
    const tnn_training *training;
    const tnn_dataset *data, *validation;
    tnn_state *state;
    tnn_control *control;
    Evaluator evaluator;
    size_t count;
    float *current, *previous, *best; /* copies of the parameters */
    Update update;
    float *soap; /* SOAP's scratch; half the size of its state is enough */
    size_t slices;
    int overflowed;
    uint32_t *order; /* NULL unless shuffling */
    size_t position; /* of the next batch in the epoch */
    uint64_t random;
    uint64_t checks, best_check;
} Trainer;

/* An epoch's order follows from the seed and the epoch's number alone, so a fit can stop and go
 * on. It is a Fisher-Yates shuffle, carried one batch ahead so that its rows can be fetched. */
static void shuffle_up_to(Trainer *trainer, size_t end) {
    const tnn_dataset *data = trainer->data;
    uint32_t *order = trainer->order;
    size_t rows = data->rows, i = trainer->position ? trainer->evaluator.known_rows : 0;
    if (i == 0) {
        if (data->index) memcpy(order, data->index, rows * sizeof *order);
        else for (size_t row = 0; row < rows; row++) order[row] = (uint32_t)row;
        trainer->random = random_mix(trainer->training->seed + random_mix(trainer->state->epochs));
    }
    uint64_t random = trainer->random;
    while (i < end && !interrupted(trainer->control)) {
        for (size_t pause = smaller(end, i + SHUFFLE_ROWS); i < pause; i++) {
            size_t other = i + random_below(&random, rows - i);
            uint32_t row = order[other];
            order[other] = order[i];
            order[i] = row;
        }
    }
    trainer->random = random;
}

INLINE Rows next_batch(Trainer *trainer) {
    size_t first = trainer->position, rows = trainer->data->rows;
    size_t end = first + smaller(trainer->training->batch_size, rows - first);
    if (first == 0) trainer->state->epochs++;
    size_t known = end + smaller(end - first, rows - end);
    if (trainer->order) shuffle_up_to(trainer, known);
    trainer->evaluator.known_rows = known;
    trainer->position = end == rows ? 0 : end;
    return (Rows){trainer->order ? trainer->order : trainer->data->index, first, end - first};
}

static double rate_at(const tnn_training *training, uint64_t step) {
    uint64_t warmup = training->warmup_steps;
    if (!training->cosine) return training->rate;
    if (step < warmup) return training->rate * (double)(step + 1) / (double)warmup;
    double along = (double)(step - warmup) / (double)(training->steps - warmup);
    return training->rate * (1 + cos(PI * along)) / 2;
}

static void swap_parameters(Trainer *trainer) {
    float *other = trainer->previous;
    trainer->previous = trainer->current;
    trainer->current = other;
}

static void update_slice(void *context, size_t slice, size_t worker) {
    (void)worker;
    Trainer *trainer = context;
    size_t start = share_start(trainer->count, trainer->slices, slice, TNN_MAX_LANES);
    size_t end = share_start(trainer->count, trainer->slices, slice + 1, TNN_MAX_LANES);
    if (!trainer->evaluator.kernels->update_parameters(&trainer->update, start, end))
        SHARED_STORE(int, trainer->overflowed, 1);
}

/* Sets the step's rates. It needs no gradient, so the CPU can overlap it with the batch. */
static void plan_update(Trainer *trainer, uint64_t step) {
    const tnn_training *training = trainer->training;
    Update *update = &trainer->update;
    double rate = rate_at(training, step);
    update->keep = (float)(1 - rate * training->weight_decay);
    update->shrink = (float)(rate * training->l1);
    if (update->optimizer != TNN_SGD) {
        double root = sqrt(1 - trainer->state->beta2_power * training->beta2);
        rate *= root / (1 - trainer->state->beta1_power * training->beta1);
        update->epsilon = (float)(ADAM_EPSILON * root);
    }
    update->rate = (float)rate;
}

/* Applies the batch's gradient. False, with the parameters unchanged, if that would overflow. */
static bool apply_update(Trainer *trainer) {
    Update *update = &trainer->update;
    update->from = trainer->current;
    update->to = trainer->previous;
    if (update->optimizer == TNN_SOAP) {
        Evaluator *evaluator = &trainer->evaluator;
        if (!evaluator->kernels->soap_direction(evaluator->network, trainer->state, *update,
                                                evaluator_whole_gradient(evaluator), trainer->soap))
            return false;
        trainer->state->steps++;
    }
    update->chunks = trainer->evaluator.gradient_chunks;
    threads_run(trainer->evaluator.threads, trainer->slices, update_slice, trainer);
    if (trainer->overflowed) return false;
    swap_parameters(trainer);
    trainer->state->beta1_power *= trainer->training->beta1;
    trainer->state->beta2_power *= trainer->training->beta2;
    return true;
}

/* Records the loss since the last check, and keeps the parameters if they validate best. */
static tnn_status check(Trainer *trainer, double loss, tnn_outcome *outcome, tnn_trace *trace) {
    const tnn_dataset *validation = trainer->validation;
    double held_out = NAN;
    if (validation) {
        held_out = evaluator_loss(&trainer->evaluator, trainer->current, validation,
                                  &(Rows){validation->index, 0, validation->rows});
        if (interrupted(trainer->control)) return TNN_INTERRUPTED;
    }
    float *entry = trace_entry(trace, trainer->checks++);
    entry[0] = (float)loss;
    entry[1] = (float)held_out;
    memcpy(entry + 2, trainer->current, (trace->width - 2) * sizeof(float)); /* all, or none */
    if (held_out < outcome->best_loss) {
        outcome->best_loss = held_out;
        trainer->best_check = trainer->checks;
        outcome->best_step = outcome->steps;
        memcpy(trainer->best, trainer->current, trainer->count * sizeof(float));
    }
    uint64_t patience = trainer->training->patience;
    bool out_of_patience = patience && trainer->checks - trainer->best_check >= patience;
    bool unfinished = outcome->steps < trainer->training->steps;
    return out_of_patience && unfinished ? TNN_STOPPED_EARLY : TNN_OK;
}

static tnn_status run(Trainer *trainer, tnn_outcome *outcome, tnn_trace *trace) {
    const tnn_training *training = trainer->training;
    double loss, loss_sum = 0, rows_seen = 0;
    uint64_t next_check = training->check_every;
    /* A trace of the parameters ends with the last update's, so it takes one more gradient. */
    for (uint64_t step = 0; step < training->steps + training->trace_parameters; step++) {
        Rows batch = next_batch(trainer);
        plan_update(trainer, step);
        tnn_status status =
            evaluator_gradient(&trainer->evaluator, trainer->current, trainer->data, &batch, &loss);
        if (status == TNN_NOT_FINITE) swap_parameters(trainer); /* back to a finite loss */
        if (status != TNN_OK) return status;
        if (step == 0) outcome->first_loss = loss;
        if (training->trace_parameters) {
            trace_parameters(trace, step, (float)loss, trainer->current,
                             evaluator_whole_gradient(&trainer->evaluator), trainer->count);
            if (step == training->steps) break;
        }
        if (!apply_update(trainer)) return TNN_NOT_FINITE;
        outcome->steps = step + 1;
        report_done(trainer->control, outcome->steps);

        loss_sum += loss * (double)batch.count;
        rows_seen += (double)batch.count;
        bool due = outcome->steps == next_check || outcome->steps == training->steps;
        if (training->trace_parameters || !due) continue;
        status = check(trainer, loss_sum / rows_seen, outcome, trace);
        if (status != TNN_OK) return status;
        loss_sum = rows_seen = 0;
        next_check += training->check_every;
    }
    return TNN_OK;
}

/* For each layer, three arrays for each side and Adam's two moments, all with padded rows. */
size_t tnn_soap_floats(const size_t *sizes, size_t layers) {
    size_t floats = 0;
    for (size_t k = 0; k < layers; k++) {
        SoapShape shape = soap_shape(sizes + k);
        size_t stride = round_up(shape.columns, TNN_MAX_LANES);
        floats += 3 * SOAP_RANK * (round_up(shape.rows, TNN_MAX_LANES) + stride);
        floats += 2 * shape.rows * stride;
    }
    return floats;
}

/* The parameters with their padding, or NULL. */
static float *copy_parameters(const tnn_network *network) {
    float *copy = allocate(network->count + TNN_MAX_LANES, sizeof(float));
    if (copy) memcpy(copy, network->parameters, (network->count + TNN_MAX_LANES) * sizeof(float));
    return copy;
}

static bool prepare(Trainer *trainer, const tnn_network *network) {
    const tnn_training *training = trainer->training;
    size_t rows = trainer->data->rows, batch = smaller(training->batch_size, rows);
    Evaluator *evaluator = &trainer->evaluator;
    if (!evaluator_create(evaluator, network, trainer->data->lookup, &training->objective, batch,
                          trainer->validation ? trainer->validation->rows : 0, training->steps,
                          (size_t)training->threads, trainer->control))
        return false;
    if (training->bfloat16 && !evaluator_allow_bfloat16(evaluator)) return false;
    trainer->slices = larger(1, smaller(evaluator->workers, network->count / SLICE_PARAMETERS));
    trainer->update = (Update){
        .shrink_count = training->l1 ? network->sizes[0] * network->sizes[1] : 0,
        .gradients = evaluator->gradients, .gradient_size = evaluator->gradient_size,
        .mean = trainer->state->mean, .mean_square = trainer->state->mean_square,
        .optimizer = training->optimizer,
        .beta1 = (float)training->beta1, .gain1 = (float)(1 - training->beta1),
        .beta2 = (float)training->beta2, .gain2 = (float)(1 - training->beta2)};
    if (training->shuffle && batch < rows && !(trainer->order = allocate(rows, sizeof(uint32_t))))
        return false;
    if (training->optimizer == TNN_SOAP) {
        size_t floats = tnn_soap_floats(network->sizes, network->layers);
        if (!(trainer->soap = allocate(floats / 2, sizeof(float)))) return false;
    }
    if (trainer->validation && !(trainer->best = copy_parameters(network))) return false;
    return (trainer->current = copy_parameters(network)) &&
           (trainer->previous = copy_parameters(network));
}

tnn_status tnn_train(const tnn_network *network, const tnn_dataset *data,
                     const tnn_dataset *validation, const tnn_training *training,
                     tnn_state *state, tnn_outcome *outcome, tnn_trace *trace,
                     tnn_control *control) {
    Trainer trainer = {.training = training, .data = data, .validation = validation, .state = state,
                       .control = control, .count = network->count};
    *outcome = (tnn_outcome){0, 0, NAN, INFINITY};
    tnn_status status = TNN_NO_MEMORY;
    if (prepare(&trainer, network)) {
        uint64_t mode = flush_subnormals();
        status = run(&trainer, outcome, trace);
        set_float_mode(mode);
        memcpy(network->parameters, outcome->best_step ? trainer.best : trainer.current,
               network->count * sizeof(float));
    }
    evaluator_destroy(&trainer.evaluator);
    release(trainer.order);
    release(trainer.current);
    release(trainer.previous);
    release(trainer.best);
    release(trainer.soap);
    return status;
}
