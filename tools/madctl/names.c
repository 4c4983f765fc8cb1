// SPDX-License-Identifier: GPL-2.0-only
#include "args.h"
#include "names.h"
#include "output.h"

#define CLASS_SUBN		0x01
#define CLASS_SUBN_ADM		0x03
#define CLASS_SUBN_DIRECTED	0x81

const struct name class_names[] = {
	{ 0x01, "Subn" }, { 0x81, "SubnDirected" }, { 0x03, "SubnAdm" }, { 0x04, "PerfMgt" },
	{ 0x05, "BM" }, { 0x06, "DevMgt" }, { 0x07, "ComMgt" }, { 0x08, "SNMP" },
	{ 0x10, "DevAdm" }, { 0x11, "BootMgt" }, { 0x12, "BIS" }, { 0x21, "CC" }, { 0x01, "SMP" },
	{ 0x81, "DR" }, { 0x03, "SA" }, { 0x04, "Perf" }, { 0x04, "PM" }, { 0x07, "CM" },
	{}
};

const struct name trap_names[] = {
	{ 64, "PortUp" }, { 65, "PortDown" }, { 66, "GroupCreated" }, { 67, "GroupDeleted" },
	{ 68, "UnPath" }, { 69, "RePath" }, { 128, "LinkStateChanged" }, { 129, "LinkIntegrity" },
	{ 130, "BufferOverrun" }, { 131, "FlowControlWatchdog" }, { 144, "LocalChanges" },
	{ 145, "SystemImageGUIDChanged" }, { 256, "BadMKey" }, { 257, "BadPKey" },
	{ 258, "BadQKey" }, { 259, "BadSwitchPKey" },
	{}
};

const struct name notice_type_names[] = {
	{ 0, "Fatal" }, { 1, "Urgent" }, { 2, "Security" }, { 3, "SubnetManagement" },
	{ 4, "Informational" },
	{}
};

const struct name producer_names[] = {
	{ 1, "CA" }, { 2, "Switch" }, { 3, "Router" }, { 4, "ClassManager" },
	{}
};

static const struct name common_methods[] = {
	{ 0x01, "Get" }, { 0x02, "Set" }, { 0x03, "Send" }, { 0x05, "Trap" }, { 0x06, "Report" },
	{ 0x07, "TrapRepress" }, { 0x81, "GetResp" }, { 0x86, "ReportResp" },
	{}
};

static const struct name sa_methods[] = {
	{ 0x12, "GetTable" }, { 0x13, "GetTraceTable" }, { 0x14, "GetMulti" }, { 0x15, "Delete" },
	{ 0x92, "GetTableResp" }, { 0x94, "GetMultiResp" }, { 0x95, "DeleteResp" },
	{}
};

static const struct name common_attributes[] = {
	{ 0x0001, "ClassPortInfo" }, { 0x0002, "Notice" }, { 0x0003, "InformInfo" },
	{}
};

static const struct name smp_attributes[] = {
	{ 0x0010, "NodeDescription" }, { 0x0011, "NodeInfo" }, { 0x0012, "SwitchInfo" },
	{ 0x0014, "GUIDInfo" }, { 0x0015, "PortInfo" }, { 0x0016, "P_KeyTable" },
	{ 0x0017, "SLtoVLMappingTable" }, { 0x0018, "VLArbitrationTable" },
	{ 0x0019, "LinearForwardingTable" }, { 0x001a, "RandomForwardingTable" },
	{ 0x001b, "MulticastForwardingTable" }, { 0x001c, "LinkSpeedWidthPairsTable" },
	{ 0x001d, "VendorSpecificMadsTable" }, { 0x0020, "SMInfo" }, { 0x0030, "VendorDiag" },
	{ 0x0031, "LedInfo" }, { 0x0033, "PortInfoExtended" }, { 0xff90, "MlnxExtPortInfo" },
	{ 0x0010, "NodeDesc" }, { 0x0016, "PKeyTable" },
	{}
};

static const struct name sa_attributes[] = {
	{ 0x0011, "NodeRecord" }, { 0x0012, "PortInfoRecord" },
	{ 0x0013, "SLtoVLMappingTableRecord" }, { 0x0014, "SwitchInfoRecord" },
	{ 0x0015, "LinearForwardingTableRecord" }, { 0x0016, "RandomForwardingTableRecord" },
	{ 0x0017, "MulticastForwardingTableRecord" }, { 0x0018, "SMInfoRecord" },
	{ 0x0019, "LinkSpeedWidthPairsTableRecord" }, { 0x0020, "LinkRecord" },
	{ 0x0030, "GUIDInfoRecord" }, { 0x0031, "ServiceRecord" }, { 0x0033, "P_KeyTableRecord" },
	{ 0x0035, "PathRecord" }, { 0x0036, "VLArbitrationTableRecord" },
	{ 0x0038, "MCMemberRecord" }, { 0x0039, "TraceRecord" }, { 0x003a, "MultiPathRecord" },
	{ 0x003b, "ServiceAssociationRecord" }, { 0x00f3, "InformInfoRecord" },
	{ 0x0033, "PKeyTableRecord" },
	{}
};

static const struct name perf_attributes[] = {
	{ 0x0010, "PortSamplesControl" }, { 0x0011, "PortSamplesResult" },
	{ 0x0012, "PortCounters" }, { 0x0015, "PortRcvErrorDetails" },
	{ 0x0016, "PortXmitDiscardDetails" }, { 0x0017, "PortOpRcvCounters" },
	{ 0x0018, "PortFlowCtlCounters" }, { 0x001d, "PortCountersExtended" },
	{ 0x001e, "PortSamplesResultExtended" }, { 0x001f, "PortExtendedSpeedsCounters" },
	{ 0x0036, "PortXmitDataSL" }, { 0x0037, "PortRcvDataSL" },
	{}
};

static const struct name device_attributes[] = {
	{ 0x0010, "IOUnitInfo" }, { 0x0011, "IOControllerProfile" }, { 0x0012, "ServiceEntries" },
	{}
};

static const struct name cm_attributes[] = {
	{ 0x0010, "ConnectRequest" }, { 0x0011, "MsgRcptAck" }, { 0x0012, "ConnectReject" },
	{ 0x0013, "ConnectReply" }, { 0x0014, "ReadyToUse" }, { 0x0015, "DisconnectRequest" },
	{ 0x0016, "DisconnectReply" }, { 0x0017, "ServiceIDResReq" },
	{ 0x0018, "ServiceIDResReqResp" }, { 0x0019, "LoadAlternatePath" },
	{ 0x001a, "AlternatePathResponse" }, { 0x0010, "REQ" }, { 0x0011, "MRA" },
	{ 0x0012, "REJ" }, { 0x0013, "REP" }, { 0x0014, "RTU" }, { 0x0015, "DREQ" },
	{ 0x0016, "DREP" }, { 0x0017, "SIDR_REQ" }, { 0x0018, "SIDR_REP" }, { 0x0019, "LAP" },
	{ 0x001a, "APR" },
	{}
};

static const struct name congestion_attributes[] = {
	{ 0x0011, "CongestionInfo" }, { 0x0012, "CongestionKeyInfo" }, { 0x0013, "CongestionLog" },
	{ 0x0014, "SwitchCongestionSetting" }, { 0x0015, "SwitchPortCongestionSetting" },
	{ 0x0016, "CACongestionSetting" }, { 0x0017, "CongestionControlTable" },
	{ 0x0018, "TimeStamp" },
	{}
};

/* What every class has, and what each adds. */
struct vocabulary {
	const char *what;
	unsigned int max;
	int digits;
	const struct name *common;
	const struct name *of_class[NUM_CLASSES];
};

static const struct vocabulary methods = {
	"method", UINT8_MAX, 2, common_methods, { [CLASS_SUBN_ADM] = sa_methods },
};

static const struct vocabulary attributes = {
	"attribute", UINT16_MAX, 4, common_attributes, {
		[CLASS_SUBN] = smp_attributes,
		[CLASS_SUBN_DIRECTED] = smp_attributes,
		[CLASS_SUBN_ADM] = sa_attributes,
		[0x04] = perf_attributes,
		[0x06] = device_attributes,
		[0x07] = cm_attributes,
		[0x21] = congestion_attributes,
	},
};

const char *name_of(const struct name *names, unsigned int number)
{
	for (; names && names->text; names++)
		if (names->number == number)
			return names->text;
	return NULL;
}

const char *method_name(uint8_t class, uint8_t method)
{
	return name_of(methods.common, method) ?: name_of(methods.of_class[class], method);
}

const char *attribute_name(uint8_t class, uint16_t attribute)
{
	return name_of(attributes.common, attribute) ?:
	       name_of(attributes.of_class[class], attribute);
}

char *name_or_hex(const char *name, unsigned int number, int digits)
{
	return name ? format("%s", name) : format("0x%0*x", digits, number);
}

static const struct name *find(const struct name *names, const char *text)
{
	for (; names && names->text; names++)
		if (!strcasecmp(names->text, text))
			return names;
	return NULL;
}

bool is_class(const char *text)
{
	return find(class_names, text) || is_number(text);
}

unsigned int parse_name(const char *what, const char *text, const struct name *names,
			unsigned int max)
{
	const struct name *name = find(names, text);
	__u64 number;

	if (name)
		return name->number;
	if (!read_number(text, &number) || number > max)
		bad_usage("%s '%s' is neither in 'madctl names' nor a number up to %#x", what, text,
			  max);
	return number;
}

uint8_t parse_class(const char *text)
{
	return parse_name("class", text, class_names, UINT8_MAX);
}

/* No name stands for two numbers. */
static unsigned int parse_in_classes(const struct vocabulary *words, const char *text,
				     bool classes[NUM_CLASSES])
{
	const struct name *known = NULL;
	bool fits = false;

	for (int class = 0; class < NUM_CLASSES && !known; class++)
		known = find(words->of_class[class], text);
	if (!known)
		return parse_name(words->what, text, words->common, words->max);

	for (int class = 0; class < NUM_CLASSES; class++) {
		classes[class] = classes[class] && find(words->of_class[class], text);
		fits |= classes[class];
	}
	if (!fits)
		bad_usage("%s '%s' belongs to another class", words->what, text);
	return known->number;
}

uint8_t parse_method(const char *text, bool classes[NUM_CLASSES])
{
	return parse_in_classes(&methods, text, classes);
}

uint16_t parse_attribute(const char *text, bool classes[NUM_CLASSES])
{
	return parse_in_classes(&attributes, text, classes);
}

/* @class is -1 for names that belong to none. */
static void list_names(const char *what, const struct name *names, int digits, int class)
{
	for (; names && names->text; names++) {
		json_object *record = record_begin();

		put_word(record, "kind", what);
		put_word(record, "name", names->text);
		if (digits)
			put_hex(record, "number", names->number, digits);
		else
			put_number(record, "number", names->number);
		if (class >= 0)
			put_named(record, "class", class, 2, name_of(class_names, class));
		record_end(record);
	}
}

static void list_vocabulary(const struct vocabulary *words)
{
	list_names(words->what, words->common, words->digits, -1);
	for (int class = 0; class < NUM_CLASSES; class++)
		list_names(words->what, words->of_class[class], words->digits, class);
}

static void run_names(char **words)
{
	take_command(&words, "show");
	if (*words)
		bad_usage("'%s' is one word too many", *words);
	list_begin();
	list_names("class", class_names, 2, -1);
	list_vocabulary(&methods);
	list_vocabulary(&attributes);
	list_names("trap", trap_names, 0, -1);
	list_names("type", notice_type_names, 0, -1);
	list_names("producer", producer_names, 0, -1);
	list_end();
}

const struct object names_object = {
	.name = "names",
	.summary = "the names of classes, methods, attributes and traps",
	.help = "Usage: madctl names [show]\n"
		"List the names that other commands accept, in any case, in place of numbers.\n",
	.run = run_names,
};
