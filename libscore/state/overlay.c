#include "state/overlay.h"

#include <stdlib.h>

static bool add(swi_overlay *overlay, swi_idea given)
{
    swi_idea *idea = malloc(sizeof *idea);
    overlay->out_of_memory |= !idea;
    if (!idea)
        return false;
    *idea = given;
    idea->earlier = overlay->last;
    overlay->last = idea;
    return true;
}

void swi_overlay_book(swi_overlay *overlay, const swi_booking *booking, swi_node *node)
{
    if (add(overlay, (swi_idea){.booking = *booking}))
        swi_book(overlay->cluster, &overlay->last->booking, node);
}

void swi_overlay_take_away(swi_overlay *overlay, const swi_booking *running)
{
    swi_booking opposite = *running;
    opposite.pods = -running->pods;
    opposite.due = (swi_heap_entry){0};
    swi_overlay_book(overlay, &opposite, running->node);
}

static void set_posture(swi_overlay *overlay, swi_node *node, swi_posture posture)
{
    if (!add(overlay, (swi_idea){.changed = node, .posture_before = node->posture}))
        return;
    node->posture = posture;
    swi_node_changed(overlay->cluster, node);
}

void swi_overlay_set_state(swi_overlay *overlay, swi_node *node, sw_node_state state)
{
    set_posture(overlay, node, (swi_posture){state, node->posture.closed});
}

void swi_overlay_close(swi_overlay *overlay, swi_node *node)
{
    set_posture(overlay, node, (swi_posture){node->posture.state, true});
}

void swi_overlay_back_to(swi_overlay *overlay, const swi_idea *mark)
{
    while (overlay->last != mark) {
        swi_idea *idea = overlay->last;
        overlay->last = idea->earlier;
        swi_cancel(overlay->cluster, &idea->booking);
        if (idea->changed) {
            idea->changed->posture = idea->posture_before;
            swi_node_changed(overlay->cluster, idea->changed);
        }
        free(idea);
    }
}

sw_status swi_overlay_drop(swi_overlay *overlay)
{
    swi_overlay_back_to(overlay, NULL);
    return overlay->out_of_memory ? SW_ENOMEM : SW_OK;
}

swi_idea *swi_overlay_commit(swi_overlay *overlay)
{
    swi_idea *ideas = overlay->last;
    overlay->last = NULL;
    return ideas;
}

void swi_ideas_withdraw(sw_cluster *cluster, swi_idea **ideas)
{
    swi_overlay_drop(&(swi_overlay){cluster, *ideas});
    *ideas = NULL;
}
