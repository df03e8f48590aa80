/* The tags of KAG and TyranoScript: which the library runs, and which it only knows by name. */
#include "script.h"

#define RESERVED .reserved = true

const KnownTag sfi_known_tags[] = {
    {"r", .role = ROLE_BREAK},
    {"ruby", .role = ROLE_STYLE},
    {"font", .role = ROLE_STYLE},
    {"resetfont", .role = ROLE_STYLE},
    {"style", .role = ROLE_STYLE},
    {"resetstyle", .role = ROLE_STYLE},
    {"mark", .role = ROLE_STYLE},
    {"endmark", .role = ROLE_STYLE},
    {"indent", .role = ROLE_STYLE},
    {"endindent", .role = ROLE_STYLE},
    {"delay", .role = ROLE_STYLE},
    {"resetdelay", .role = ROLE_STYLE},
    {"nowait", .role = ROLE_STYLE},
    {"endnowait", .role = ROLE_STYLE},
    {"graph", .role = ROLE_STYLE},
    {"locate", .role = ROLE_STYLE},
    {"nolog", .role = ROLE_STYLE},
    {"endnolog", .role = ROLE_STYLE},

    {"l", .role = ROLE_WAIT},
    {"p", .role = ROLE_CLEAR_TEXT},
    {"er", .role = ROLE_CLEAR_TEXT},
    {"cm", .role = ROLE_CLEAR_ALL},
    {"ct", .role = ROLE_CLEAR_ALL},
    {"s", .role = ROLE_STOP},
    {"close", .role = ROLE_CLEAR_ALL},
    {"wait", .role = ROLE_WAIT},
    {"waitclick", .role = ROLE_WAIT},
    {"ch", .kind = COMMAND_CHARACTERS},
    {"hch", .kind = COMMAND_CHARACTERS},
    {"emb", .kind = COMMAND_EMBED, RESERVED},
    {"chara_ptext", .kind = COMMAND_NAME_SPEAKER},
    {"chara_new", .kind = COMMAND_NEW_CHARACTER},

    {"link", .kind = COMMAND_CHOICE, .role = ROLE_LINK, RESERVED},
    {"endlink", .role = ROLE_END_LINK},
    {"glink", .kind = COMMAND_CHOICE, .role = ROLE_GLINK, RESERVED},
    {"button", .kind = COMMAND_CHOICE, .role = ROLE_BUTTON},
    {"clickable", .kind = COMMAND_CHOICE, .role = ROLE_BUTTON},
    {"dialog", .role = ROLE_DIALOG},
    {"edit", .role = ROLE_FIELD},
    {"input", .role = ROLE_FIELD},
    {"commit", .role = ROLE_WAIT},

    {"jump", .kind = COMMAND_JUMP, RESERVED},
    {"call", .kind = COMMAND_CALL, RESERVED},
    {"return", .kind = COMMAND_RETURN, RESERVED},
    {"clearstack", .kind = COMMAND_CLEAR_STACK, RESERVED},
    {"plugin", .kind = COMMAND_PLUGIN},
    {"sleepgame", .kind = COMMAND_SLEEP},
    {"awakegame", .kind = COMMAND_AWAKE},
    {"breakgame", .kind = COMMAND_FORGET_SLEEP},
    {"if", .kind = COMMAND_IF, RESERVED},
    {"elsif", .kind = COMMAND_IF, RESERVED},
    {"else", .kind = COMMAND_NOTHING, RESERVED},
    {"endif", .kind = COMMAND_NOTHING, RESERVED},
    {"ignore", .kind = COMMAND_IGNORE, RESERVED},
    {"endignore", .kind = COMMAND_NOTHING, RESERVED},
    {"macro", .kind = COMMAND_DEFINE, RESERVED},
    {"endmacro", .kind = COMMAND_END_MACRO, RESERVED},
    {"erasemacro", .kind = COMMAND_ERASE_MACRO},

    {"eval", .kind = COMMAND_EVAL, RESERVED},
    {"iscript", .kind = COMMAND_SCRIPT},
    {"endscript", .kind = COMMAND_NOTHING, RESERVED},
    {"clearvar", .kind = COMMAND_CLEAR_VARIABLES},
    {"clearsysvar", .kind = COMMAND_CLEAR_LASTING},

    {"autoload", .role = ROLE_REFUSED},
    {"load", .role = ROLE_REFUSED},
    {"tempload", .role = ROLE_REFUSED},
    {"rollback", .role = ROLE_REFUSED},
    {"goback", .role = ROLE_REFUSED},
    {"gotostart", .role = ROLE_REFUSED},
    {"checkbox", .role = ROLE_REFUSED},
    {"mapaction", .role = ROLE_REFUSED},
    {"click", .role = ROLE_REFUSED},
    {"wheel", .role = ROLE_REFUSED},
    {"timeout", .role = ROLE_REFUSED},
    {"3d_event", .role = ROLE_REFUSED},
    {0},
};

/* Those that draw, sound or set up the engine. Each has a space on both sides. */
static const char presentation[] =
    " anim animstart animstop autoconfig autosave autostart autostop autowc backlay bg bg2 bgcamera bgmopt bgmovie body"
    " camera cancelautomode cancelskip changevol chara_config chara_delete chara_face chara_hide chara_hide_all"
    " chara_layer chara_layer_mod chara_mod chara_move chara_part chara_part_reset chara_show checkpoint"
    " clear_checkpoint clearfix clickskip closeconfirm_off closeconfirm_on config_record_label configdelay copylay"
    " current cursor deffont defstyle dialog_config disablestore endhact endhtml endkeyframe fadebgm fadeinbgm fadeinse"
    " fadeoutbgm fadeoutse fadepausebgm fadese filter forelay frame free free_filter free_layermode freeimage freelayer"
    " fuki_chara fuki_start fuki_stop glink_config glyph glyph_auto glyph_skip hact hidemenubutton hidemessage history"
    " hr html image img kanim keyframe laycount layermode layermode_movie layopt loadcss loadjs loadplugin locklink"
    " mapdisable mapimage mappfont mask mask_off message_config mode_effect move movie mtext nextskip openvideo"
    " pausebgm pausese pimage playbgm playse playvideo popopo position position_filter preload ptext pushlog quake"
    " quake2 rclick record reset_camera resetwait resumebgm resumese save save_img savesnap screen_full seopt"
    " showhistory showload showlog showmenu showmenubutton showsave skipstart skipstop speak_off speak_on"
    " start_keyconfig startanchor stop_bgmovie stop_kanim stop_keyconfig stop_xanim stopanim stopbgm stopmove stopquake"
    " stopse stoptrans stopvideo store sysview tempsave title trace trans unload unlocklink vibrate video voconfig"
    " vostart vostop wa wait_bgmovie wait_camera wait_cancel wait_preload waittrig wb wbgm wc web wf wl wm wp wq ws wse"
    " wt wv xanim xchgbgm ";

const char *sfi_fold_case(const char *name, char folded[FOLDED_NAME_SIZE]) {
    for (size_t i = 0; i < FOLDED_NAME_SIZE; i++)
        if ((folded[i] = (char)(name[i] >= 'A' && name[i] <= 'Z' ? name[i] | 32 : name[i])) == '\0') return folded;
    return name;
}

const KnownTag *sfi_find_tag(const char *name) {
    char buffer[FOLDED_NAME_SIZE];
    name = sfi_fold_case(name, buffer);
    for (const KnownTag *tag = sfi_known_tags; tag->name; tag++)
        if (sfi_is_same_name(tag->name, name)) return tag;
    return NULL;
}

bool sfi_is_engine_tag(const char *name) {
    char buffer[FOLDED_NAME_SIZE];
    name = sfi_fold_case(name, buffer);
    size_t length = strlen(name);
    for (const char *at = presentation; length && (at = strstr(at + 1, name)) != NULL;)
        if (at[-1] == ' ' && at[length] == ' ') return true;
    return sfi_find_tag(name) != NULL;
}
