// SPDX-License-Identifier: GPL-2.0-only
#include "names.h"
#include "owner.h"
#include "table.h"

char *owner_text(const struct reply *reply)
{
	const char *role = reply_text(reply, MADCORE_A_ROLE);
	unsigned int pid = reply_number(reply, MADCORE_A_PID);

	if (!reply->attrs[MADCORE_A_PID])
		return format("[%s]%s%s", reply_text(reply, MADCORE_A_MODULE), *role ? " " : "",
			      role);
	if (!pid)
		return format("(another PID namespace)");
	return format("%s[%u]", reply_text(reply, MADCORE_A_PROCESS), pid);
}

void put_owner(json_object *record, const struct reply *reply)
{
	if (reply->attrs[MADCORE_A_MODULE])
		put_text(record, "module", reply_text(reply, MADCORE_A_MODULE));
	if (reply->attrs[MADCORE_A_ROLE])
		put_text(record, "role", reply_text(reply, MADCORE_A_ROLE));
	if (reply->attrs[MADCORE_A_PROCESS])
		put_text(record, "process", reply_text(reply, MADCORE_A_PROCESS));
	if (reply->attrs[MADCORE_A_PID])
		put_number(record, "pid", reply_number(reply, MADCORE_A_PID));
	if (record && reply->attrs[MADCORE_A_UID])
		put_number(record, "uid", reply_number(reply, MADCORE_A_UID));
	if (record && reply->attrs[MADCORE_A_CGROUP])
		put_text(record, "cgroup", reply_text(reply, MADCORE_A_CGROUP));
}

void put_owner_briefly(json_object *record, const struct reply *reply)
{
	char *text;

	if (record) {
		put_owner(record, reply);
		return;
	}
	text = owner_text(reply);
	put_word(NULL, "owner", text);
	free(text);
	if (reply->attrs[MADCORE_A_UID])
		put_number(NULL, "uid", reply_number(reply, MADCORE_A_UID));
}

/* The methods or the attributes: into @array if there is one, else as the text returned. */
static char *list_claimed(const struct reply *reply, enum madcore_attr type, json_object *array)
{
	uint8_t class = reply_number(reply, MADCORE_A_CLASS);
	struct nlattr *attr = reply->attrs[type];
	int size = type == MADCORE_A_METHODS ? sizeof(uint8_t) : sizeof(uint16_t);
	char *text = NULL;

	for (int i = 0; attr && i < nla_len(attr) / size; i++) {
		unsigned int number = size == 1 ? ((uint8_t *)nla_data(attr))[i] :
						  ((uint16_t *)nla_data(attr))[i];
		const char *name = size == 1 ? method_name(class, number) :
					       attribute_name(class, number);
		json_object *element;

		if (!array) {
			join(&text, name_or_hex(name, number, 2 * size));
			continue;
		}
		element = add_element(array, json_object_new_object());
		put_number(element, "number", number);
		if (name)
			put_text(element, "name", name);
	}
	return text;
}

char *claimed_methods(const struct reply *reply)
{
	return list_claimed(reply, MADCORE_A_METHODS, NULL);
}

char *claimed_attributes(const struct reply *reply)
{
	return list_claimed(reply, MADCORE_A_ATTRIBUTES, NULL);
}

static void put_claimed(json_object *record, const char *key, const struct reply *reply,
			enum madcore_attr type)
{
	char *text;

	if (!reply->attrs[type])
		return;
	text = list_claimed(reply, type, record ? put_array(record, key) : NULL);
	if (text)
		put_text(record, key, text);
	free(text);
}

void put_claim(json_object *record, const struct reply *reply)
{
	uint8_t class = reply_number(reply, MADCORE_A_CLASS);

	if (!reply->attrs[MADCORE_A_CLASS])
		return;
	put_named(record, "class", class, 2, name_of(class_names, class));
	put_number(record, "version", reply_number(reply, MADCORE_A_CLASS_VERSION));
	if (reply->attrs[MADCORE_A_OUI])
		put_hex(record, "oui", reply_number(reply, MADCORE_A_OUI), 6);
	put_claimed(record, "methods", reply, MADCORE_A_METHODS);
	put_claimed(record, "attributes", reply, MADCORE_A_ATTRIBUTES);
}
