/*
 * Spreads work evenly over time. Work waits until the clock has paid for it, so the average is
 * never above the rate. Costs are in records or bytes, as the rate is.
 */
#pragma once

typedef struct {
    double per_second;
    double paid_until;
} Pacer;

/* Begins afresh, with nothing saved up. */
Pacer pacer_start(double per_second, double now);
/* How much to do in one step. */
double pacer_step(double per_second);
/* When work of this cost may be done. */
double pacer_due(Pacer *pacer, double cost, double now);
void pacer_spend(Pacer *pacer, double cost);
