/*
 * Small packets between the ranks' hosts, which get through when CUDA no longer works. Once the channel is open no call
 * waits for another rank, until it is closed. One rank's packets of one round arrive in order.
 */
#ifndef CULI_SYMM_CHANNEL_H
#define CULI_SYMM_CHANNEL_H

#include "symm/ranks/launcher.h"

typedef struct culi_channel culi_channel;

/* Small enough for any MPI to send at once, so receiving one that has been announced needs nothing of its sender. */
typedef struct culi_packet {
    int32_t from;
    uint32_t kind;
    int64_t number;
    uint32_t bytes;
    char data[1000];
} culi_packet;

cul_status culi_channel_open(const culi_launcher *launcher, culi_channel **channel, int *rank, cul_error *err);

/* With `all_close`, the other ranks are known to be closing too, and this waits for them. */
void culi_channel_close(culi_channel *channel, bool all_close);

/* Copies the packet. */
cul_status culi_channel_send(culi_channel *channel, int to, unsigned round, const culi_packet *packet, cul_error *err);

/* Takes a packet of this round if there is one, and moves ours along. */
cul_status culi_channel_receive(culi_channel *channel, unsigned round, culi_packet *packet, bool *received,
                                cul_error *err);

/* Whether all that was sent to that rank goes on its way with no further call. */
bool culi_channel_is_flushed(const culi_channel *channel, int to);

/* NVSHMEM's own MPI bootstrap is built for Open MPI alone. */
bool culi_channel_is_open_mpi(const culi_channel *channel);

#endif
