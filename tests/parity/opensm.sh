# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The kernel's SA client on real OpenSM. HCA 0 has the master, and HCA 2 the standby.

ASKER=/sys/kernel/debug/parity_sa
GOOD=1 UNAWAITED=2

# ask KIND COUNT MILLISECONDS: from HCA 1, for the path to itself.
ask() {
	echo "$1" >$ASKER/kind && echo "$3" >$ASKER/time && echo "$2" >$ASKER/ask
}

# resolved COUNT: waits for the good queries so far.
resolved() {
	prints "^$1$" cat $ASKER/resolved
}

outwaits_a_backlog() {
	local sm

	sm=$(<"$FABRIC_STATE/sm0.pid")
	kill -STOP "$sm" && ask $UNAWAITED 800 600000 && ask $GOOD 32 60000
	kill -CONT "$sm" && resolved 32
}

start_standby() {
	start_sm 2 5 && fabric_await_sm 2 'Entering STANDBY state'
}

pull_cable() {
	fabric_console "Unlink \"$(fabric_node 0)\"" && eventually complains . on 1 smpquery -t 500 nodeinfo "$1"
}

has_taken_over() {
	fabric_await_sm 2 'SUBNET UP' && eventually prints "^$(fabric_port 2 lid)$" fabric_port 1 sm_lid
}

# The SA client has no address for a moment after an event.
new_queries_resolve() {
	eventually ask $GOOD 1 20000 && ask $GOOD 90 20000 && resolved $((32 + 91))
}

wanted opensm || done_testing
require "the fabric is made" fabric_use_fat_tree 12
require "three HCAs are cabled" fabric_start 3
require "OpenSM starts" start_sm 0 10
require "the subnet comes up" fabric_await_sm 0 'SUBNET UP'
require "HCA 1 becomes active" eventually fabric_port_is 1 ACTIVE
require "the asker loads" load_ours parity_sa device=madsim1
check "32 queries resolve behind 800 that OpenSM has yet to serve" outwaits_a_backlog

require "the standby starts" start_standby
require "the master's cable is pulled" pull_cable "$(fabric_lid 0)"
require "100 queries go to the dead master" ask $UNAWAITED 100 600000
vital "the standby takes over" has_taken_over
check "all 91 queries that are asked after the failover resolve" new_queries_resolve
require "the asker unloads" unload_module parity_sa
require "the fabric stops" fabric_stop
finish
