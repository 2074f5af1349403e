/* The controller's moves, and the scheduler's answers to them. */
#include "store/schema/schema.h"

char *swi_encode_move(const move_record *move)
{
    cJSON *root = cJSON_CreateObject();
    PUT_NUMBER(root, move, id);
    json_put_text(root, "owner", move->owner);
    json_put_text(root, "target", move->target);
    PUT_NUMBER(root, move, cpu);
    PUT_NUMBER(root, move, memory_gib);
    PUT_AMOUNT(root, move, gpu);
    PUT_NUMBER(root, move, published_wall_s);
    PUT_NUMBER(root, move, expires_wall_s);
    return json_finish(root);
}

static uint64_t read_id(json_reader *reader)
{
    uint64_t id = swi_json_count(reader, reader->root, "id");
    if (!id)
        swi_json_fault(reader, "id", "is missing");
    return id;
}

void swi_decode_move(json_reader *reader, move_record *out)
{
    const cJSON *root = reader->root;
    out->id = read_id(reader);
    COPY_NAME(out->owner, reader, root, "owner", true);
    COPY_NAME(out->target, reader, root, "target", true);
    out->cpu = swi_read_amount(reader, root, "cpu", REQUIRED);
    out->memory_gib = swi_read_amount(reader, root, "memory_gib", 0);
    out->gpu = swi_read_amount(reader, root, "gpu", 0);
    out->published_wall_s = swi_read_time(reader, "published_wall_s", REQUIRED);
    out->expires_wall_s = swi_read_time(reader, "expires_wall_s", REQUIRED);
}

char *swi_encode_claim(uint64_t move_id)
{
    cJSON *root = cJSON_CreateObject();
    swi_json_put_short(root, "id", (double)move_id);
    return json_finish(root);
}

uint64_t swi_decode_claim(json_reader *reader)
{
    return read_id(reader);
}
