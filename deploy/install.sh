#!/usr/bin/env bash
# Installs or upgrades motemap as a systemd service. Each run builds a new environment beside the one in use, and
# moves the link `current` to it only when it has been seen to work.
set -euo pipefail
umask 022

usage() {
  cat <<'END'
Usage: sudo deploy/install.sh [--python PROGRAM] [--root FOLDER] [WHEEL]

Installs this checkout, or WHEEL, as the service `motemap`. Run it again to upgrade.

  --python PROGRAM  the Python to build the environment from (default: python3)
  --root FOLDER     a trial: put everything, the user too, under FOLDER, and start nothing
END
}

say() { echo "motemap: $*" >&2; }
die() { say "$@"; exit 1; }

read_arguments() {
  here=$(dirname "$(realpath "$0")")
  package=$(dirname "$here") python=python3 root=
  while (($#)); do
    case $1 in
      --python) [[ ${2:-} ]] || die "--python needs a program"; python=$2; shift ;;
      --root) [[ ${2:-} ]] || die "--root needs a folder"; root=$(realpath -m -- "$2"); shift ;;
      -h | --help) usage; exit ;;
      *.whl) [[ -f $1 ]] || die "there is no file $1"; package=$(realpath -- "$1") ;;
      *) usage >&2; die "unknown argument: $1" ;;
    esac
    shift
  done
  [[ $root != / ]] || die "--root is for trials; leave it out to install on this machine"
  opt=$root/opt/motemap
  config=$root/etc/motemap/motemap.toml
  unit=$root/etc/systemd/system/motemap.service
  backup=$root/var/lib/motemap/before-migration.db
}

check_machine() {
  command -v "$python" >/dev/null || die "there is no $python; run: sudo apt install python3-venv"
  # Python is asked, not uname: a Pi runs its 32-bit OS on a 64-bit kernel.
  "$python" -c 'import sys; sys.exit(sys.maxsize < 2**32)' ||
    die "this is a 32-bit system, for which numpy and scipy publish no wheels; install the 64-bit Raspberry Pi OS"
  "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    die "$("$python" -V 2>&1) is too old; use Raspberry Pi OS 12 or later, or name Python 3.11 or later with --python"
  "$python" -c 'import ensurepip' 2>/dev/null || die "Python cannot make environments; run: sudo apt install python3-venv"
  command -v systemd-sysusers >/dev/null || die "this system has no systemd"
  [[ $root ]] && return
  ((EUID == 0)) || die "run it with sudo, or try it out with --root FOLDER"
  [[ -d /run/systemd/system ]] || die "systemd is not running here; try it out with --root FOLDER"
  case $("$python" -c 'import sys; print(sys.base_prefix)') in
    /home/* | /root/*) die "the service cannot see a Python in a home folder; use --python /usr/bin/python3" ;;
  esac
}

# Runs a command that acts on the running machine. A trial hands it to $MOTEMAP_TRIAL_HOOK instead, if that is set.
live() {
  if [[ $root ]]; then "${MOTEMAP_TRIAL_HOOK:-true}" "$@"; else "$@"; fi
}

# Runs one of our scripts on the configuration, in the new environment, with the service's user and passwords.
as_service() (
  local script=$here/$1 name value
  shift
  if [[ -f $root/etc/motemap/environment ]]; then
    while IFS='=' read -r name value || [[ $name ]]; do
      [[ $value =~ ^\"(.*)\"$ || $value =~ ^\'(.*)\'$ ]] && value=${BASH_REMATCH[1]}
      if [[ $name =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]]; then export "$name=$value"; fi
    done <"$root/etc/motemap/environment"
  fi
  set -- "$release/bin/python" -I - "$config" "$@"
  [[ $root ]] || set -- runuser -u motemap -- "$@"
  cd / && "$@" <"$script"
)

build() {
  release=$(mktemp -d "$opt/release-$(date +%Y%m%d)-XXXX")
  chmod 755 "$release"
  say "building an environment in $release"
  "$python" -m venv "$release"
  "$release/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: "${package}[postgresql]"
}

add_user() {
  install -D -m 644 "$here/sysusers.conf" "$root/etc/sysusers.d/motemap.conf"
  systemd-sysusers ${root:+"--root=$root"} motemap.conf
  local uid gid
  IFS=: read -r _ _ uid gid _ < <(grep '^motemap:' "$root/etc/passwd")
  ((EUID == 0)) || { uid=$EUID gid=$(id -g); }
  # Set-group-id, so that the service can read a password file made here with mode 640.
  [[ -d $root/etc/motemap ]] || install -d -m 2750 -g "$gid" "$root/etc/motemap"
  [[ -d $root/var/lib/motemap ]] || install -d -m 750 -o "$uid" -g "$gid" "$root/var/lib/motemap"
}

# Writes standard input to a file, whole or not at all.
put() {
  mkdir -p "$(dirname "$1")"
  cat >"$1.new"
  sync "$1.new"
  mv -T "$1.new" "$1"
}

point() {
  mkdir -p "$(dirname "$1")"
  ln -sfT "$2" "$1.new"
  mv -T "$1.new" "$1"
}

absent() { [[ ! -e $1 && ! -L $1 ]]; }
has_mosquitto() { [[ -x $root/usr/sbin/mosquitto && -d $root/etc/mosquitto/conf.d ]]; }

configure() {
  absent "$config" || return 0
  local text
  text=$(<"$here/motemap.toml")
  if has_mosquitto; then text=${text/'# url = "mqtt'/'url = "mqtt'}; fi
  put "$config" <<<"${text//'/var/lib/'/"$root/var/lib/"}"
}

try_out() {
  say "trying it on $config and a simulated site"
  as_service preflight.py "$(systemctl ${root:+"--root=$root"} is-enabled mosquitto 2>/dev/null)"
  old_schema=$(as_service snapshot.py due)
}

add_udev_rule() {
  put "$root/etc/udev/rules.d/70-motemap.rules" <"$here/70-motemap.rules"
  live udevadm control --reload || say "the udev rule will apply after a reboot"
}

tune_mosquitto() {
  local settings=$root/etc/mosquitto/conf.d/00-motemap.conf
  has_mosquitto && absent "$settings" || return 0
  put "$settings" <"$here/mosquitto.conf"
  say "restarting Mosquitto with the longer queues of $settings" # on a reload, 2.0.11 keeps its old limits
  live systemctl try-restart mosquitto || say "Mosquitto did not start; see: journalctl -u mosquitto"
}

# The service stops first, so that the backup lacks no reading.
back_up() {
  [[ $old_schema ]] || return 0
  say "this version migrates the store; saving it as $backup"
  if live systemctl is-active --quiet motemap; then restart=restart; fi
  live systemctl stop motemap
  as_service snapshot.py save "$backup"
  saved=1
}

# Makes a release the one in use. Each keeps its own copy of the unit, so going back restores that too.
activate() {
  put "$unit" <"$1/motemap.service"
  point "$opt/current" "$(basename "$1")"
  live systemctl daemon-reload
}

switch_over() {
  install -m 644 "$here/motemap.service" "$release/"
  sync -f "$release" # a power cut must not leave `current` pointing at files that never reached the card
  point "$root/usr/local/bin/motemap" "$opt/current/bin/motemap"
  activate "$release"
  if [[ $previous ]]; then
    live systemctl "$restart" motemap # waits for readiness, and leaves a stopped service stopped
  else
    systemctl ${root:+"--root=$root"} --quiet enable motemap
    live systemctl start motemap
  fi
}

remove_unused() {
  local folder
  for folder in "$opt"/release-*; do
    [[ $folder -ef $opt/current || $folder -ef $previous ]] || rm -rf "$folder"
  done
}

# Runs on any failure, Ctrl-C included.
recover() {
  trap '' INT TERM HUP
  set +e
  if [[ ! $release -ef $opt/current ]]; then
    say "the installation failed${previous:+, and the version in use was not touched}"
    [[ $restart == try-restart ]] || live systemctl start motemap
  elif [[ $previous ]]; then
    say "the new version did not start (see: journalctl -u motemap); going back to the previous one"
    if [[ $saved ]]; then
      live systemctl stop motemap
      as_service snapshot.py restore "$backup" || say "the store could not be put back; its backup is $backup"
    fi
    activate "$previous"
    live systemctl restart motemap || say "the previous version does not start either"
  else
    say "it is installed but did not start; see: journalctl -u motemap"
  fi
  remove_unused
  exit 1
}

main() {
  read_arguments "$@"
  check_machine
  mkdir -p "$opt"
  exec 9>"$opt/.lock"
  flock -n 9 || die "another installation is under way"
  previous=$(realpath -qe "$opt/current") || true
  release='' saved='' restart=try-restart
  trap recover EXIT
  trap exit INT TERM HUP
  remove_unused
  build
  add_user
  configure
  try_out
  add_udev_rule
  tune_mosquitto
  back_up
  switch_over
  trap - EXIT
  previous=
  remove_unused
  local command="sudo -u motemap motemap"
  [[ -z $root ]] || command=$root/usr/local/bin/motemap
  say "installed. Edit $config, then check it with: $command doctor --config $config"
}

main "$@"
