function sblx_enter (folder)
  % Work in FOLDER, without the functions, globals and search path that another method left behind.
  mlock ();
  persistent first_path = path ();
  crash_dumps_octave_core (false);
  if ! strcmp (path (), first_path)
    path (first_path);
  end
  cd (folder);
  clear -global;
  clear -functions;
end
